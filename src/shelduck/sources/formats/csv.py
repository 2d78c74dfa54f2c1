"""CSV files. A plain one is read strictly and in parallel; any other is checked row by row, then read leniently."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import duckdb

from shelduck.errors import SourceError
from shelduck.sources.formats.base import reader_arguments, shown
from shelduck.sources.formats.grid import Grid, GridFormat, Reader, Survey
from shelduck.sources.formats.header import Header, Row, find_header
from shelduck.sql.text import literal
from shelduck.sql.tree import Connection

_HEAD_LINES = 100
_LONGEST_LINE = 2_000_000
_LENIENT = "strict_mode = false, parallel = false, new_line = '\\r\\n'"


class CSV(GridFormat):
    def surveys(self, db: Connection, paths: Sequence[str]) -> Iterable[tuple[Grid, Survey]]:
        alike: dict[str, tuple[str, Header, bool, list[str]]] = {}
        for path in paths:
            lines = list(self._lines(db, path, f"LIMIT {_HEAD_LINES + (self.location.header_row or 0)}"))
            delimiter = self.location.delimiter or _delimiter(lines)
            rows = list(_rows(lines, delimiter))
            if header := find_header(rows, self.location.header_row, f"{shown(path)}, line"):
                plain = header.rows == 1 and [row.line for row in rows[:2]] == [1, 2]
                alike.setdefault(repr((delimiter, header, plain)), (delimiter, header, plain, []))[3].append(path)
        for delimiter, header, plain, group in alike.values():
            yield from self._survey(db, group, delimiter, header, plain=plain)

    def locate(self, db: Connection, grid: Grid, path: str, row: int, value: str) -> str:
        start, wanted = grid.first_line + row, value.partition("\n")[0].replace('"', '""')
        lines = enumerate(self._lines(db, path), 1)
        return f"line {next((at for at, line in lines if at >= start and wanted in line), start)}"

    def _survey(
        self, db: Connection, paths: list[str], delimiter: str, header: Header, *, plain: bool
    ) -> Iterator[tuple[Grid, Survey]]:
        def grid(paths: list[str], width: int, rest: str) -> Grid:
            columns = ", ".join(f"__{at}: 'VARCHAR'" for at in range(width))
            options = f"""delim = {literal(delimiter)}, quote = '"', escape = '"', {self._common}"""
            reader = Reader("FROM read_csv(", f", columns = {{{columns}}}, {options}, {rest}")
            cells = {name: f"__{at}" for at, name in header.names.items()}
            return Grid(paths, reader, cells, point=delimiter == ",", first_line=header.rows + 1)

        if plain:
            strict = grid(paths, header.width, "header = true)")
            with contextlib.suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
                yield strict, self.survey(db, strict)
                return
        for path in paths:
            if plain and len(paths) > 1:
                yield from self._survey(db, [path], delimiter, header, plain=True)
                continue
            count = self._check(db, path, delimiter, header)
            rest = f"header = false, null_padding = true, {_LENIENT}) OFFSET {header.rows}"
            lenient = grid([path], header.width + 1, rest)
            survey = self.survey(db, lenient)
            if survey[path][""].counts.total() != count and self.location.totals != "skip":
                raise SourceError(f"{shown(path)}: its quotes leave unclear where rows end. Save it again as CSV.")
            yield lenient, survey

    def _check(self, db: Connection, path: str, delimiter: str, header: Header) -> int:
        """The number of rows under the header, if all are sound."""
        place, count = f"{shown(path)}, line", 0
        for row in itertools.islice(_rows(self._lines(db, path), delimiter, place), header.rows, None):
            count += 1
            if len(row.cells) > header.width:
                header.check(row, place)
            elif len(row.cells) < header.width and row.filled and not self.location.pad_rows:
                raise SourceError(
                    f"{place} {row.line}: {delimiter.join(row.cells)[:80]!r} has {len(row.cells)} of the header's"
                    f" {header.width} columns. Correct it, or set pad_rows: true if its last values are missing."
                )
        return count

    @property
    def _common(self) -> str:
        return f"auto_detect = false, encoding = {literal(self.location.encoding)}"

    def _lines(self, db: Connection, path: str, limit: str = "") -> Iterator[str]:
        options = f"delim = chr(1), quote = '', escape = '', header = false, {_LENIENT}, {self._common}"
        try:
            db.execute(
                f"FROM read_csv({reader_arguments([path], {})}, columns = {{line: 'VARCHAR'}}, {options},"
                f" buffer_size = {2 * _LONGEST_LINE}, max_line_size = {_LONGEST_LINE}) {limit}"
            )
            while batch := db.fetchmany(10_000):
                yield from (line or "" for (line,) in batch)
        except duckdb.InvalidInputException as error:
            line = re.search(r"Line: (\d+)", str(error))
            place = shown(path) + (f", line {line[1]}" if line else "")
            if "ncod" in str(error):
                fix = "Save it as UTF-8, or set encoding: latin-1 or utf-16."
                raise SourceError(f"{place}: not {self.location.encoding} text. {fix}") from None
            raise SourceError(f"{place}: not CSV, or a line is longer than {_LONGEST_LINE:,} bytes.") from None


def _rows(lines: Iterable[str], delimiter: str, place: str = "") -> Iterator[Row]:
    """The rows, without empty lines. With a `place`, a stray quote is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=bool(place))
    line = 1
    try:
        for cells in reader:
            if cells:
                yield Row(line, [""] if line == 1 and cells[0].startswith("sep=") else cells)
            line = reader.line_num + 1
    except csv.Error:
        fix = "Close it, and write a quote inside quotes twice."
        raise SourceError(f"{place or 'line'} {line}: a quote is not closed where the value ends. {fix}") from None


def _delimiter(lines: list[str]) -> str:
    """The one that cuts most lines into the same number of values."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):
        return declared[1]

    def evenness(delimiter: str) -> tuple[int, bool, int]:
        widths = Counter(len(row.cells) for row in _rows(lines, delimiter))
        width, count = max(widths.items(), key=lambda entry: entry[::-1], default=(1, 0))
        return (count, delimiter != ",", width) if width > 1 else (0, False, 0)

    return max((mark for mark in ",;\t|" if mark == "," or any(mark in line for line in lines)), key=evenness)
