"""Delimited tables, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hetskew.arrays import Ints
from hetskew.errors import AnyPath, InputError, listing
from hetskew.formats.decoding import HEAD_BYTES

SPACES = r"\s+"
DELIMITERS = ("\t", ",", ";", SPACES)


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        return line.split()
    fields = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter)
    return [field.strip() for field in next(fields, [])]


def read_cells(path: AnyPath, text: str, delimiter: str, first_row: int) -> pd.DataFrame:
    """Text cells from `first_row` on, indexed by row number, without blank or `#` rows."""
    body = "".join(text.split("\n", first_row - 1)[first_row - 1 :])
    head = body[:HEAD_BYTES].split("\n")[:1000]
    width = max(1, *(len(split_line(line, delimiter)) for line in head))
    try:
        cells = pd.read_csv(
            io.BytesIO(body.encode() or b"\n"),
            sep=delimiter,
            names=range(width),
            dtype=pd.ArrowDtype(pa.large_string()),  # Several times as fast as "str".
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=delimiter != "\t",
        )
    except pd.errors.ParserError as error:
        detail = str(error).rpartition("error: ")[2].strip()
        detail = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + first_row - 1), detail)
        raise InputError(
            path,
            f"its rows do not form a table ({detail})",
            "give each row the same columns, and close every quote",
        ) from error
    cells.index += first_row
    cells = pd.DataFrame({column: cells[column].str.strip().astype("str") for column in cells})
    used = (cells != "").any(axis=1) & ~cells[0].str.startswith("#")
    return cells if used.all() else cells[used]


@dataclass(frozen=True)
class Header:
    row: int
    delimiter: str
    names: list[str]


def _column_name(cell: str, aliases: Mapping[str, str]) -> str:
    name = re.sub(r"[\s.-]+", "_", cell.strip("\ufeff#\"' ").casefold())
    return aliases.get(name.replace("_", ""), name)


def find_header(
    path: AnyPath, text: str, required: list[str], aliases: Mapping[str, str]
) -> Header:
    """The first line that names the required columns; titles and comments may stand above it.

    `aliases` maps a lower-case name, without spaces or underscores, to the column that it means.
    """
    best: list[str] = []
    for row, line in enumerate(text[:HEAD_BYTES].split("\n")[:1000], start=1):
        for delimiter in DELIMITERS:
            names = [_column_name(cell, aliases) for cell in split_line(line, delimiter)]
            known = [name for name in names if name in aliases.values()]
            is_prose = delimiter == SPACES and (line.startswith("#") or 2 * len(known) < len(names))
            if is_prose:
                continue
            if len(known) > 1 and set(required) <= set(known):
                if repeated := {name for name in known if known.count(name) > 1}:
                    raise InputError(
                        f"{path}, row {row}",
                        f"two columns mean {listing(sorted(repeated))}",
                        "remove or rename one of them",
                    )
                return Header(row, delimiter, names)
            best = max(best, known, key=len)
    raise InputError(
        path,
        f"no header row has the columns needed (those recognised: {listing(best)})",
        f"start the table with a row that names its columns, among them {listing(required)}",
    )


def read_rows(path: AnyPath, text: str, header: Header) -> pd.DataFrame:
    """The rows under a header, as text, indexed by row number."""
    cells = read_cells(path, text, header.delimiter, header.row + 1)
    width = len(header.names)
    spilled = (cells.iloc[:, width:] != "").any(axis=1)
    if spilled.any():
        raise InputError(
            f"{path}, row {spilled.idxmax()}",
            f"it has more cells than the header's {width}",
            "name every column, and quote any cell that holds the separator",
        )
    named = {name: cells.get(index, "") for index, name in enumerate(header.names) if name}
    return pd.DataFrame(named, index=cells.index, dtype="str")


_GROUPED = re.compile(r"\d{1,3}(?:(?:[ '\u00a0\u2019\u202f]\d{3})+|([,.])\d{3}(?:\1\d{3})+)")
_WHOLE = re.compile(r"\+?\d+(?:[.,](?:0|00|0{4,}))?|\d(?:\.\d+)?e\+\d\d")
_SPREADSHEET_EXPONENT = re.compile(r"\d\.(\d+)E\+(\d\d)")


def _respell(cell: str) -> str:
    """Plain digits for `12.0`, `1,234,567` or R's `1e+05`. `1,234` and `1.23E+08` stay in doubt."""
    if _GROUPED.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    exponent = _SPREADSHEET_EXPONENT.fullmatch(cell)
    shows_every_digit = exponent and len(exponent[1]) >= int(exponent[2])
    is_exact = shows_every_digit or _WHOLE.fullmatch(cell)
    if is_exact and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return cell


def whole_numbers(path: AnyPath, cells: pd.Series, name: str, least: int, most: int) -> Ints:
    """A column of integers in a range, or an error that names the first bad row."""
    digits = cells.copy()
    text = pa.array(cells)
    odd = ~np.asarray(pc.ascii_is_decimal(text)) | (np.asarray(pc.binary_length(text)) > 18)
    if odd.any():
        respelled = digits[odd].map(_respell)
        digits[odd] = respelled.where(respelled.str.fullmatch("[0-9]{1,18}"), "-1")
    numbers = np.array(pa.array(digits).cast(pa.int64()))
    bad = (numbers < least) | (numbers > most)
    if bad.any():
        first = int(bad.argmax())
        raise InputError(
            f"{path}, row {cells.index[first]}",
            f"{name} is '{cells.iloc[first][:40]}', not a whole number from {least} to {most:,}",
            "write it in plain digits, with no decimals or thousands separator",
        )
    return numbers
