"""What CSV, JSON and Excel share: every value is first read as text, and all are looked at before a type is chosen."""

import os
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

import msgspec

from shelduck.errors import SourceError, did_you_mean
from shelduck.sources.base import Columns, no_rows
from shelduck.sources.formats import shapes, totals
from shelduck.sources.formats.base import Format, Layout, reader_arguments, shown
from shelduck.sources.formats.columns import TEXT, Chooser, Doubt, Reading, Seen, Stored, joined, likely_shapes
from shelduck.sources.listing import hive_pairs
from shelduck.sql.text import fold, literal, quote
from shelduck.sql.tree import Connection

_SAMPLE_ROWS = 2_000
_MARKS = {
    "untidy": "v <> cell",
    "empty": "v = ''",
    "absent": "shape = 'missing' AND v IS NOT NULL",
    "timed": "contains(v, ':')",
    "has .": "contains(v, '.')",
    "has ,": "contains(v, ',')",
    "not serial": "shape <> 'missing' AND NOT coalesce(try_cast(v AS DOUBLE) BETWEEN 25000 AND 60000, FALSE)",
    "fraction": r"CASE WHEN shape <> 'integer' THEN regexp_matches(v, '[.,]\d*[1-9]\d*\D*$|[eE]-') END",
    **{
        mark: f"CASE WHEN shape IN ('signed', 'dressed') THEN regexp_matches(v, {literal(pattern)}) END"
        for mark, pattern in {
            "point": r"\.(\d\d?|\d{4,})\D*$|^\D*0\.|,\d+[.,]\d{3}\D*$",
            "comma": r",(\d\d?|\d{4,})\D*$|^\D*0,|\.\d+[.,]\d{3}\D*$",
            "point?": r"\.\d{3}\D*$",
            "comma?": r",\d{3}\D*$",
        }.items()
    },
}


class Reader(msgspec.Struct, frozen=True):
    """A query for the cells of some files, and `__file`. With `after`, their paths go between the two."""

    before: str
    after: str = ""

    def over(self, paths: Sequence[str], hive: Columns) -> str:
        if self.after:
            return f"({self.before}{reader_arguments(paths, hive, by_name=False)}, filename = '__file'{self.after})"
        folders = hive_pairs(paths[0].replace("\\", "/").split("/")[:-1])
        keys = "".join(f", {literal(folders[key])}::{kind} AS {quote(key)}" for key, kind in hive.items())
        return f"(SELECT *, {literal(paths[0])} AS __file{keys} FROM ({self.before}))"


class Grid(NamedTuple):
    """Files that are read alike. `cells` has the SQL of each column, which is text unless `nested` gives its type."""

    paths: list[str]
    reader: Reader
    cells: dict[str, str]
    nested: Columns = {}
    stored: dict[str, Stored] = {}
    point: bool = True
    first_line: int = 1


class _Part(msgspec.Struct, frozen=True):
    paths: list[str]
    reader: Reader
    where: str
    columns: dict[str, Reading]


class GridFormat(Format):
    is_sheet = True
    """Whether it can have blank rows and totals, and cannot tell empty text from a missing value."""

    @abstractmethod
    def surveys(self, db: Connection, paths: Sequence[str]) -> Iterable[tuple[Grid, "Survey"]]:
        """The files, in groups, each with what `survey` found in it."""

    @abstractmethod
    def locate(self, db: Connection, grid: Grid, path: str, row: int, value: str) -> str:
        """Where a value of the grid's `row`, counted from 0, stands in its file, such as `line 7`."""

    def describe(self, db: Connection, paths: Sequence[str], hive: Columns) -> Layout:
        parts: dict[bytes, _Part] = {}
        table: dict[str, tuple[str, Reading, str]] = {}
        for grid, survey in self.surveys(db, paths):
            for path in grid.paths:
                part = self._part(db, grid, path, survey[path], hive)
                parts.setdefault(msgspec.json.encode(part), part).paths.append(path)
                for name, own in part.columns.items():
                    first, reading, origin = table.get(fold(name), (name, own, path))
                    if not (both := joined(reading, own)):
                        problem = f"is {own.kind}, but in {shown(origin)} the column is {reading.kind}."
                        doubt = Doubt((), f"{problem} Correct one of them, or set types: {{{name}: text}}.")
                        raise self._value_refusal(db, grid, path, name, doubt)
                    table[fold(name)] = first, both, origin if reading.kind else path
        columns = {name: reading.kind or TEXT for name, reading, _ in table.values()}
        if not columns and not hive:
            raise SourceError(f"{shown(paths[0])} is empty.")
        blank = tuple(name for name, reading, _ in table.values() if not reading.kind and name not in hive)
        return Layout(columns | hive, {"parts": msgspec.to_builtins(list(parts.values()))}, blank)

    def read(self, paths: Sequence[str], hive: Columns, own: Layout, whole: Layout) -> tuple[str, Columns]:
        if absent := [name for name in self.location.types if fold(name) not in map(fold, whole.columns)]:
            raise SourceError(f"types names {absent[0]}, which is no column.{did_you_mean(absent[0], whole.columns)}")
        queries, wanted = [], set(paths)
        for part in msgspec.convert(own.detail["parts"], list[_Part]):
            if not (members := [path for path in part.paths if path in wanted]):
                continue
            readings = {fold(name): reading for name, reading in part.columns.items()}
            listed = ", ".join(
                quote(name)
                if name in hive
                else f"{_value(readings.get(fold(name)), name, kind, part)} AS {quote(name)}"
                for name, kind in whole.columns.items()
            )
            queries.append(f"SELECT {listed} FROM {part.reader.over(members, hive)}{part.where}")
        return " UNION ALL ".join(queries) or no_rows(whole.columns), whole.columns

    def survey(self, db: Connection, grid: Grid) -> "Survey":
        """Looks at every value. What each row is (blank, a total) is counted under the name ''."""
        cells = {name: cell for name, cell in grid.cells.items() if name not in grid.nested}
        sample = self._count(db, grid, cells, f"LIMIT {_SAMPLE_ROWS}")
        if sum(columns[""].counts.total() for columns in sample.values()) < _SAMPLE_ROWS:
            return sample
        for name, cell in cells.items():
            counts = sum((columns[name].counts for columns in sample.values()), Counter[str]())
            cells[name] = shapes.specimen(cell, likely_shapes(name, counts, self.location), self.location)
        return self._count(db, grid, cells)

    def _count(self, db: Connection, grid: Grid, cells: dict[str, str], limit: str = "") -> "Survey":
        names, kind = list(cells), self._row_kind(grid)
        skipped = f"WHERE {kind} <> 'total'" if self.is_sheet and self.location.totals == "skip" else ""
        listed = ", ".join(f"{cell} AS __v{at}" for at, cell in enumerate([kind, *cells.values()]))
        marks = ", ".join(f"bool_or({test})" for test in _MARKS.values())
        rows = db.execute(
            f"WITH raw AS (SELECT __file, {listed} FROM {grid.reader.over(grid.paths, {})} {skipped} {limit}),"
            " alike AS (SELECT *, count(*) AS n FROM raw GROUP BY ALL),"
            f" cells AS (SELECT __file, n, unnest(range({len(cells) + 1})) AS i,"
            f" unnest([{', '.join(f'__v{at}' for at in range(len(cells) + 1))}]) AS cell FROM alike),"
            f" tidy AS (SELECT *, {shapes.tidied('cell')} AS v FROM cells),"
            f" shaped AS (SELECT *, CASE WHEN i = 0 THEN v ELSE {shapes.shape_of('v', self.location)} END AS shape"
            f" FROM tidy) SELECT __file, i, shape, sum(n), {marks} FROM shaped GROUP BY ALL"
        ).fetchall()
        found: Survey = defaultdict(lambda: defaultdict(lambda: Seen(Counter(), set())))
        given = {os.path.normpath(path): path for path in grid.paths}
        for path, at, shape, count, *flags in rows:
            seen = found[given[os.path.normpath(path)]][names[at - 1] if at else ""]
            seen.counts[shape] += count
            seen.marks.update(mark for mark, flag in zip(_MARKS, flags, strict=True) if flag)
        return found

    def _part(self, db: Connection, grid: Grid, path: str, seen: dict[str, Seen], hive: Columns) -> _Part:
        if seen[""].counts["total"] and not self.location.totals:
            is_total = f"{self._row_kind(grid)} = 'total'"
            raise self._total_refusal(db, grid, path, is_total, "seems to begin a row of totals")
        chooser = Chooser(self.location, list(seen.values()), point=grid.point, keeps_empty=not self.is_sheet)
        columns = {}
        for name, cell in grid.cells.items():
            try:
                if name in grid.nested:
                    columns[name] = Reading(grid.nested[name], cell, cell)
                elif fold(name) not in map(fold, hive):
                    columns[name] = chooser.reading(name, cell, seen[name], grid.stored.get(name))
            except Doubt as doubt:
                raise self._value_refusal(db, grid, path, name, doubt) from None
        where = self._only_data(db, grid, path, seen, columns) if self.is_sheet else ""
        return _Part([], grid.reader, where, columns)

    def _only_data(
        self, db: Connection, grid: Grid, path: str, seen: dict[str, Seen], columns: dict[str, Reading]
    ) -> str:
        """A WHERE clause that leaves out a sheet's blank rows and its totals, if it needs one."""
        dropped = ["blank"] if seen[""].counts["blank"] else []
        dropped += ["total"] if self.location.totals == "skip" else []
        where = f" WHERE NOT list_contains({literal(dropped)}, {self._row_kind(grid)})" if dropped else ""
        if self.location.totals == "keep":
            return where
        if not (is_total := totals.unlabelled_total(db, grid.reader.over([path], {}), grid.cells, columns, seen)):
            return where
        if self.location.totals == "skip":
            return f"{where} AND NOT ({is_total})"
        problem = "begins a last row that has no label and adds up those above. It seems to be a row of totals"
        raise self._total_refusal(db, grid, path, is_total, problem)

    def _row_kind(self, grid: Grid) -> str:
        return totals.row_kind(grid.cells) if self.is_sheet else "NULL::VARCHAR"

    def _total_refusal(self, db: Connection, grid: Grid, path: str, is_total: str, problem: str) -> SourceError:
        place, value = self._first(db, grid, path, totals.first_filled(grid.cells), is_total)
        fix = "Set totals: skip or totals: keep."
        return SourceError(f"{place}: {value[:80]!r} {problem}, which sums would count twice. {fix}")

    def _value_refusal(self, db: Connection, grid: Grid, path: str, name: str, doubt: Doubt) -> SourceError:
        shape = shapes.shape_of("__tidy", self.location)
        test = f"list_contains({literal(list(doubt.shapes))}, {shape})" if doubt.shapes else f"{shape} <> 'missing'"
        place, value = self._first(db, grid, path, grid.cells[name], test)
        return SourceError(f"{place}, column {name}: {value[:80]!r} {doubt}")

    def _first(self, db: Connection, grid: Grid, path: str, cell: str, test: str) -> tuple[str, str]:
        """The place and the `cell` of the first row that passes `test`, in which `__tidy` is that cell, tidied."""
        found = db.execute(
            f"SELECT __n, __cell FROM (SELECT *, row_number() OVER () - 1 AS __n, {cell}::VARCHAR AS __cell,"
            f" {shapes.tidied('__cell')} AS __tidy FROM {grid.reader.over([path], {})})"
            f" WHERE {test} ORDER BY __n LIMIT 1"
        ).fetchall()
        row, value = found[0] if found else (0, "")
        return f"{shown(path)}, {self.locate(db, grid, path, row, value)}", value


Survey = dict[str, dict[str, Seen]]
"""What each column of each file holds."""


def how_stored(are_numbers: Mapping[str, Set[bool]]) -> dict[str, Stored]:
    """From whether each column's values are stored as numbers."""
    if not any(True in flags for flags in are_numbers.values()):
        return {}
    return {name: "number" if True in flags else "text" for name, flags in are_numbers.items() if len(flags) == 1}


def _value(reading: Reading | None, name: str, kind: str, part: _Part) -> str:
    if not reading:
        return f"NULL::{kind}"
    if kind == TEXT:
        return f"CAST({reading.text} AS {kind})"
    both = joined(Reading(kind, "", ""), reading)
    if not (both and both.kind == kind) and not reading.kind.endswith((")", "]")):
        problem = f"the column {name} is {reading.kind}, but {kind} in the table's other files."
        raise SourceError(f"{shown(part.paths[0])}: {problem} Give its type under types.")
    return f"CAST({reading.value} AS {kind})"
