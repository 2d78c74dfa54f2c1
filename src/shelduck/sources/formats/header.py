"""Finds the header among the first rows of a CSV file or a sheet, below any title."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shelduck.errors import SourceError
from shelduck.sql.text import fold

_DATA = re.compile(r"(?!(19|20)\d\d$)-?\d[\d.,:/ T-]*")
"""A number or a date, which no header has. A year may head a column."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell.strip()]


class Header(NamedTuple):
    """`rows` is how many of the rows given come before the data. A row has `width` cells, of which some are `names`."""

    rows: int
    width: int
    names: dict[int, str]

    def check(self, row: Row, place: str) -> None:
        if extra := next((cell for cell in row.cells[self.width :] if cell.strip()), None):
            raise SourceError(
                f"{place} {row.line}: {extra[:80]!r} lies beyond the header's {self.width} columns."
                " Name its column, quote a value that holds the separator, or set header_row."
            )


def find_header(rows: Sequence[Row], chosen: int | None, place: str) -> Header | None:
    """None if the rows are all blank. `place` begins a message, and ends with "line" or "row"."""
    widest = max((len(row.filled) for row in rows), default=0)
    if not widest:
        return None
    if chosen == 0:
        width = max(row.filled[-1] for row in rows if row.filled) + 1
        return Header(0, width, {at: f"column{at + 1}" for at in range(width)})
    if chosen:
        at = next((at for at, row in enumerate(rows) if row.line == chosen and row.filled), -1)
        if at < 0:
            raise SourceError(f"{place} {chosen} is blank, but header_row names it.")
    else:
        at = next(at for at in range(len(rows)) if not _is_title(rows, at, widest))
        _check_guess(rows, at, place)
    line, cells = rows[at]
    width = rows[at].filled[-1] + 1
    first = min(row.filled[0] for row in rows[at:] if row.filled)
    names = [cells[i].strip() or f"column{i + 1}" for i in range(first, width)]
    return Header(at + 1, width, dict(enumerate(distinct(names, f"{place} {line}"), first)))


def distinct(names: Iterable[str], place: str) -> Iterator[str]:
    """Column names, tidied. Renaming one of two that are alike would let it past a policy on that name."""
    seen = set()
    for written in names:
        name = " ".join(unicodedata.normalize("NFC", written).split())
        if fold(name) in seen:
            raise SourceError(f"{place}: two columns are named {name}. Rename one.")
        seen.add(fold(name))
        yield name


def _is_title(rows: Sequence[Row], at: int, widest: int) -> bool:
    filled = rows[at].filled
    unnamed_index = bool(filled) and filled == list(range(1, widest))  # as a data frame is saved
    if len(filled) == widest or unnamed_index:
        return False
    below = rows[at + 1 : at + 2]
    parted = bool(below) and (not below[0].filled or below[0].line > rows[at].line + 1)
    return 2 * len(filled) <= widest or (len(filled) <= 2 and parted) or rows[at].cells[filled[0]].startswith("# ")


def _check_guess(rows: Sequence[Row], at: int, place: str) -> None:
    line, cells = rows[at]
    fix = "Set header_row to the header's number, or to 0 if there is none."
    if value := next((cell for cell in cells if _DATA.fullmatch(cell.strip())), None):
        raise SourceError(f"{place} {line}: {value[:80]!r} looks like data, not a column's name. {fix}")
    crowded = at and rows[at - 1].filled and rows[at - 1].line == line - 1
    if crowded and not any(_DATA.fullmatch(cell.strip()) for row in rows[at + 1 :] for cell in row.cells):
        raise SourceError(f"{place} {line}: either this or the one above it could be the header. {fix}")
