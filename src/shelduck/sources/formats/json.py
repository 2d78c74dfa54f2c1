"""JSON files: an array of objects, or one object after another."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import duckdb

from shelduck.errors import SourceError
from shelduck.sources.base import Columns, describe
from shelduck.sources.formats.base import reader_arguments, shown
from shelduck.sources.formats.grid import Grid, GridFormat, Reader, Survey, how_stored
from shelduck.sources.formats.header import distinct
from shelduck.sql.text import fold, literal, quote
from shelduck.sql.tree import Connection

_NESTED = {"OBJECT", "ARRAY"}
_NUMBERS = {"BIGINT", "UBIGINT", "DOUBLE"}
_LARGEST = "maximum_object_size = 67108864"
_NO_GUESSES = (
    "sample_size = -1, maximum_sample_files = -1, field_appearance_threshold = 0,"
    " dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S'"
)


class JSON(GridFormat):
    is_sheet = False

    def surveys(self, db: Connection, paths: Sequence[str]) -> Iterable[tuple[Grid, Survey]]:
        files = reader_arguments(paths, {}, by_name=False)
        try:
            form, records = "format = 'auto'", _records(db, files)
            if {whole for whole, *_ in records} == {"ARRAY"}:  # DuckDB does not see an array behind a BOM
                form, records = "format = 'array'", _records(db, f"{files}, format = 'array'")
            kinds = _kinds(records)
            names = dict(zip(kinds, distinct(kinds, shown(paths[0])), strict=True))
            nested = _nested(db, f"{files}, {form}", [key for key in kinds if kinds[key] & _NESTED])
        except duckdb.InvalidInputException as error:
            reason = re.split(r"\n|\. +(?:Try|Did)", str(error).removeprefix("Invalid Input Error: "))[0].rstrip(". ")
            raise SourceError(
                f"{reason}. Save the file as plain UTF-8 JSON, with no comments or trailing commas."
            ) from None
        if kinds:
            columns = ", ".join(f"{quote(key)}: {literal(nested.get(key, 'VARCHAR'))}" for key in kinds)
            reader = Reader("FROM read_json(", f", columns = {{{columns}}}, {form}, records = true, {_LARGEST})")
            stored = how_stored({names[key]: {kind in _NUMBERS for kind in kinds[key] - {"NULL"}} for key in kinds})
            cells = {name: quote(key) for key, name in names.items()}
            grid = Grid(list(paths), reader, cells, {names[key]: kind for key, kind in nested.items()}, stored)
            yield grid, self.survey(db, grid)

    def locate(self, db: Connection, grid: Grid, path: str, row: int, value: str) -> str:
        return f"record {row + 1}"


def _records(db: Connection, files: str) -> list[tuple[str, list[str], list[str], str]]:
    """Each kind of record, in order: its own type, its keys, their types, and a file that has it."""
    return db.execute(
        "SELECT json_type(json), json_keys(json), json_type(json, '$.*'), arg_min(filename, n)"
        f" FROM (SELECT *, row_number() OVER () AS n FROM read_json_objects({files}, filename = true, {_LARGEST}))"
        " GROUP BY ALL ORDER BY min(n)"
    ).fetchall()


def _kinds(records: list[tuple[str, list[str], list[str], str]]) -> dict[str, set[str]]:
    """The JSON types that each key has."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for whole, keys, types, path in records:
        if whole != "OBJECT":
            raise SourceError(f"{shown(path)} must hold objects, in an array or one after another.")
        if "" in list(distinct(keys, shown(path))):
            raise SourceError(f"{shown(path)}: a key is empty. Name it.")
        for key, kind in zip(keys, types, strict=True):
            kinds[key].add(kind)
    return kinds


def _nested(db: Connection, files: str, keys: list[str]) -> Columns:
    if not keys:
        return {}
    found = describe(db, f"FROM read_json({files}, {_NO_GUESSES}, map_inference_threshold = -1, {_LARGEST})")
    by_name = {fold(name): kind for name, kind in found.items()}
    return {key: by_name[fold(key)] for key in keys}
