"""Excel workbooks. They are read with openpyxl, as DuckDB's reader does not give each cell's own type and format."""

import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from shelduck.config.sources import Location
from shelduck.errors import ShelduckError, SourceError, did_you_mean, missing_extra
from shelduck.sources.formats.base import exact_paths, shown
from shelduck.sources.formats.grid import Grid, GridFormat, Reader, Survey, how_stored
from shelduck.sources.formats.header import Row, find_header
from shelduck.sql.transfer import rows_query
from shelduck.sql.tree import Connection

MAX_CELLS = 1_000_000
MAX_UNZIPPED_BYTES = 200_000_000
_HEAD_ROWS = 100


class _Number(str):
    """The text of a cell that holds a number."""


class Excel(GridFormat):
    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._lines: dict[str, list[int]] = {}
        """For each file, the sheet's own number of each row that was read."""

    def surveys(self, db: Connection, paths: Sequence[str]) -> Iterable[tuple[Grid, Survey]]:
        for path in paths:
            content = db.execute(f"SELECT content FROM read_blob({exact_paths([path])})").fetchall()[0][0]
            rows, place = self._rows(content, shown(path)), f"{shown(path)}, row"
            chosen = self.location.header_row
            if not (header := find_header(rows[: _HEAD_ROWS + (chosen or 0)], chosen, place)):
                continue
            rows = rows[header.rows :]
            for row in rows:
                header.check(row, place)
            self._lines[path] = [row.line for row in rows]
            table = [[row.cells[at] or None if at < len(row.cells) else None for at in header.names] for row in rows]
            numbers = {
                name: {type(row[at]) is _Number for row in table if row[at]}
                for at, name in enumerate(header.names.values())
            }
            cells = {name: f"__{at}" for at, name in header.names.items()}
            texts = [[cell and self._written(cell) for cell in row] for row in table]
            reader = Reader(rows_query(list(cells.values()), ["VARCHAR"] * len(cells), texts))
            grid = Grid([path], reader, cells, stored=how_stored(numbers))
            yield grid, self.survey(db, grid)

    def locate(self, db: Connection, grid: Grid, path: str, row: int, value: str) -> str:
        return f"row {self._lines[path][row] if self._lines[path] else 1}"

    def _written(self, cell: str) -> str:
        """Among text with decimal commas, the number 1.234 must not pass for thousands."""
        looks_like_thousands = self.location.decimal == "," and type(cell) is _Number and cell[-4:-3] == "."
        return f"{cell}0" if looks_like_thousands else str(cell)

    def _rows(self, content: bytes, name: str) -> list[Row]:
        try:
            from openpyxl import load_workbook
        except ImportError:
            raise missing_extra("Reading Excel", "excel") from None
        try:
            if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNZIPPED_BYTES:
                raise SourceError(f"{name} unpacks to more than {MAX_UNZIPPED_BYTES:,} bytes. Save it as CSV.")
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
                sheet = self._sheet(book.worksheets, name)
                _check_formulas(sheet, name)
                return list(_filled_rows(sheet, name))
        except ShelduckError:
            raise
        except Exception:  # openpyxl has no error of its own
            raise SourceError(f"{name} is damaged, has a password, or is not an .xlsx workbook.") from None

    def _sheet(self, sheets: list[Any], name: str) -> Any:
        """The one named, or else the only one that holds a table."""
        titles = {sheet.title: sheet for sheet in sheets}
        if wanted := self.location.sheet:
            if wanted not in titles:
                raise SourceError(f"{name} has no sheet named {wanted}.{did_you_mean(wanted, titles)}")
            return titles[wanted]
        widths = {
            sheet: sorted(len(row.filled) for row in islice(_filled_rows(sheet, name), _HEAD_ROWS))
            for sheet in sheets
            if sheet.sheet_state == "visible"
        }
        filled = [sheet for sheet in widths if widths[sheet]]
        tables = [sheet for sheet in filled if widths[sheet][-1] > 1] or filled or sheets[:1]
        if len(tables) > 1:
            raise SourceError(f"{name} has several sheets. Set sheet to one of: {', '.join(t.title for t in tables)}.")
        return tables[0]


def _filled_rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state them wrongly
    count = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_text(cell) for cell in cells]):
            if (count := count + len(cells)) > MAX_CELLS:
                raise SourceError(f"{name} has more than the limit of {MAX_CELLS:,} cells. Save it as CSV.")
            yield Row(line, texts)


def _check_formulas(sheet: Any, name: str) -> None:
    """A program that writes a formula may store no result, which would pass for an empty cell."""
    with sheet._get_source() as source:
        found = re.search(
            rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>', source.read()
        )
    if found:
        raise SourceError(f"{name}, cell {found[1].decode()}: a formula has no result. Open the workbook and save it.")


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float() if value == int(value) and abs(value) < 1e18:
            padded = re.fullmatch("00+", cell.number_format or "")  # a code, such as a postcode shown as 00501
            return f"{int(value):0{len(padded[0])}d}" if padded else _Number(int(value))
        case int() | float():
            return _Number(repr(float(value)))
        case dt.datetime() if value.time() == dt.time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
    return str(value)
