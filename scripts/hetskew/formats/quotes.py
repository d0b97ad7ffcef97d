"""Tell quotes that enclose a cell from quotes within its text, so that none swallows later rows."""

import re
from functools import cache

from hetskew.errors import AnyPath, InputError

TAB = "\t"
SPACES = r"\s+"
_PUNCTUATION = (",", ";")


@cache
def _doubtful_cell(delimiter: str) -> re.Pattern[str]:
    """A cell that starts with a quote, unless it is plainly a word between two quotes."""
    stop = r" \t\n" if delimiter == SPACES else delimiter + r"\n"
    never_inside = {TAB: r"\t", SPACES: r"\t\n"}.get(delimiter, "")
    opening = rf'(?<![^{stop}]) *+"' if delimiter in _PUNCTUATION else rf'"(?<![^{stop}]")'
    closing = rf'"(?= *(?![^{stop}]))'
    return re.compile(
        rf'{opening}(?![^"{stop}]*+{closing})(?:'
        rf'(?P<doubled>(?:[^"{never_inside}]|"")*+){closing}'  # As spreadsheets write it.
        rf'|(?P<escaped>(?:\\"|[^"\t\n])*+){closing}'  # As R's write.table does.
        rf'|(?P<tabbed>(?:[^"\n]|"")*+){closing if delimiter == TAB else "(?!)"}'
        rf"|[^{stop}]*)"
    )


def _requoted(cell: re.Match[str]) -> str:
    if cell["doubled"] is not None:
        return cell[0].replace("\n", " ")
    if cell["tabbed"] is not None:
        return TAB.join(quote_line(part, TAB) for part in cell[0].split(TAB))
    text = cell[0].strip() if cell["escaped"] is None else cell["escaped"].replace('\\"', '"')
    return '"' + text.replace('"', '""') + '"'


def _rest_of_row(cell: re.Match[str]) -> str:
    text = cell.string
    start, end = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
    return text[start : cell.start()] + text[cell.end() : end if end >= 0 else None]


def _is_left_open(cell: re.Match[str], delimiter: str) -> bool:
    """Whether a quote is never closed, or is closed only after what could be a whole row."""
    inside = cell["doubled"]
    if inside is None:
        if cell["escaped"] is not None or cell[0].count('"') % 2 == 0:
            return False
    elif "\n" not in inside:
        return False
    outside = _rest_of_row(cell)
    if inside is None:
        return not outside.startswith("#")
    return inside.count(delimiter) >= re.sub('"[^"]*"', "", outside).count(delimiter)


def quote_line(line: str, delimiter: str) -> str:
    """One line in standard quoting. A quote that encloses no cell is text."""
    return _doubtful_cell(delimiter).sub(_requoted, line)


def quote_rows(path: AnyPath, text: str, delimiter: str, first_row: int, usual_tabs: int) -> str:
    """Rows in standard quoting, one a line.

    Where commas or semicolons separate the cells, an open quote leaves in doubt which of them do.
    A tab between quotes is text only if the row has its `usual_tabs` without it.
    """

    def checked(cell: re.Match[str]) -> str:
        if cell["tabbed"] is not None and _rest_of_row(cell).count(TAB) >= usual_tabs:
            return cell[0].replace(TAB, " ")
        if delimiter in _PUNCTUATION and _is_left_open(cell, delimiter):
            row = first_row + text.count("\n", 0, cell.start())
            raise InputError(
                f"{path}, row {row}",
                'a cell opens a quote (") that its row does not close',
                "close or remove the quote, or save the table with tabs between its cells",
            )
        return _requoted(cell)

    return _doubtful_cell(delimiter).sub(checked, text)
