"""Regions from BED, narrowPeak, broadPeak, GTF or GFF3."""

import re

import numpy as np
import pandas as pd

from hetskew import limits
from hetskew.errors import AnyPath, InputError
from hetskew.formats.decoding import read_text
from hetskew.formats.genes import is_gene_annotation, read_exons
from hetskew.formats.text import DELIMITERS, read_cells, split_line, whole_numbers

_NOT_DATA = re.compile(r"\n(?:(?:track|browser)\b|#)[^\n]*")
_NUMBER = r"[+-]?(?:(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|-?[iI]nf"
_NO_SCORE = ["NA", "NaN", "nan", "#N/A"]
_BED12_COLUMNS = 12


def _first_interval(path: AnyPath, text: str) -> tuple[int, str]:
    """The row number and the delimiter of the first row that holds an interval."""
    for row, line in enumerate(text.split("\n", 1000)[:1000], start=1):
        for delimiter in DELIMITERS:
            fields = split_line(line, delimiter)
            # One coordinate marks a row of cells, so a bad first row is not taken for a title.
            enough = any if delimiter == "\t" else all
            if len(fields) >= 3 and enough(re.match(r"[+-]?\d", field) for field in fields[1:3]):
                return row, delimiter
    raise InputError(
        path,
        "no row has a contig, a start and an end",
        "give a BED, narrowPeak, broadPeak, GTF or GFF3 file that lists at least one region",
    )


def _names(cells: pd.DataFrame, stranded: bool) -> pd.Series:
    """Column 4 where it names the row, and otherwise nothing."""
    if 3 not in cells:
        return pd.Series("", index=cells.index, dtype="str")
    names = cells[3].mask(cells[3].isin([".", "*", "+", "-"]), "")
    given = names[names != ""]
    # Only a full BED6 row shows that a number here is a name, such as an Entrez id.
    is_id = stranded and given.str.isdecimal().all() and given.nunique() > 1
    is_score = not is_id and (given.str.fullmatch(_NUMBER) | given.isin(_NO_SCORE)).all()
    return names.str.slice(0, 0) if is_score else names


def _split_blocks(path: AnyPath, intervals: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """The exons of BED12 rows."""
    sizes, offsets = (cells[column].str.rstrip(",").str.split(",").explode() for column in (10, 11))
    if not sizes.index.equals(offsets.index):
        row = (sizes.groupby(level=0).size() != offsets.groupby(level=0).size()).idxmax()
        cause = "blockSizes and blockStarts differ in length"
        raise InputError(f"{path}, row {row}", cause, "list a size and a start for each block")
    blocks = intervals.loc[sizes.index]
    start = blocks["start"] + whole_numbers(path, offsets, "blockStarts", 0, limits.POSITION)
    size = whole_numbers(path, sizes, "blockSizes", 0, limits.POSITION)
    return blocks.assign(start=start.to_numpy(), end=start.to_numpy() + size)


def _has_blocks(cells: pd.DataFrame) -> bool:
    """Whether any row is BED12 with several blocks. A single block spans its whole row."""
    return cells.shape[1] >= _BED12_COLUMNS and bool(
        (cells[10].str.fullmatch("[0-9]+,[0-9,]+") & cells[11].str.fullmatch("0,[0-9,]+"))[
            cells[5].isin(["+", "-", "."])
        ].any()
    )


def _bed_cells(path: AnyPath, *, head_only: bool) -> pd.DataFrame:
    text = read_text(path, limits.TABLE_BYTES, head_only=head_only)
    text = _NOT_DATA.sub("\n", "\n" + text)[1:]
    row, delimiter = _first_interval(path, text)
    return read_cells(path, text, delimiter, row)


def _read_bed(path: AnyPath) -> pd.DataFrame:
    cells = _bed_cells(path, head_only=False)
    start = whole_numbers(path, cells[1], "the start", 0, limits.POSITION)
    end = whole_numbers(path, cells[2], "the end", 0, limits.POSITION)
    if 3 in cells and len(cells) > 1 and (cells[3] == (end - start + 1).astype(str)).all():
        raise InputError(
            path,
            "column 4 is end - start + 1, so the starts are 1-based, as in a table from R or MACS",
            "give a BED or narrowPeak file, whose starts are 0-based",
        )
    strand = cells.get(5, pd.Series(".", index=cells.index, dtype="str"))
    names = _names(cells, stranded=strand.isin(["+", "-"]).any())
    intervals = pd.DataFrame({"chrom": cells[0], "start": start, "end": end, "strand": strand})
    spans = cells[0] + ":" + intervals["start"].astype("str") + "-" + intervals["end"].astype("str")
    intervals["region"] = names.where(names != "", spans)
    return _split_blocks(path, intervals, cells) if _has_blocks(cells) else intervals


def check_regions(path: AnyPath) -> None:
    """Raise unless the file starts like one of the region formats."""
    if not is_gene_annotation(path):
        _bed_cells(path, head_only=True)


def read_regions(path: AnyPath) -> pd.DataFrame:
    """Intervals as `region chrom start end strand`: 0-based, half-open, strand +1, -1 or 0.

    The rows that share a `region` on one contig make up one region.
    """
    intervals = read_exons(path) if is_gene_annotation(path) else _read_bed(path)
    unplaced = intervals["chrom"] == ""
    if unplaced.any():
        raise InputError(f"{path}, row {unplaced.idxmax()}", "the contig is empty", "fill it in")
    backwards = intervals["end"] < intervals["start"]
    if backwards.any():
        raise InputError(
            f"{path}, row {backwards.idxmax()}",
            "the region ends before it starts",
            "put the smaller coordinate first, whatever the strand",
        )
    strand = intervals["strand"]
    intervals["strand"] = (strand == "+").astype(np.int8) - (strand == "-").astype(np.int8)
    columns = ["region", "chrom", "start", "end", "strand"]
    intervals = intervals[columns].astype({"region": "category", "chrom": "category"})
    return intervals.drop_duplicates(ignore_index=True)
