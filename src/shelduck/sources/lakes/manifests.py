"""The files of an Iceberg snapshot, from its manifests."""

import datetime as dt
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from shelduck.sources.base import Columns
from shelduck.sources.lakes.partitions import UNITS, DataFile, Span, is_time, period
from shelduck.sql.text import literal
from shelduck.sql.tree import Connection

_EPOCH = dt.datetime(1970, 1, 1)
_EXACT = ("VARCHAR", "INTEGER", "BIGINT", "BOOLEAN", "DATE")


class Listed(NamedTuple):
    """A live entry of a manifest. `partition` is in the order of its spec's fields."""

    path: str
    size: int
    is_data: bool
    spec: int
    partition: list[Any]


def read_manifests(
    db: Connection, manifest_list: str, known: Mapping[str, list[Listed]], expect: Callable[[dict[str, int]], None]
) -> dict[str, list[Listed]]:
    """Each manifest's entries. One never changes, so only new ones are read; `expect` is told of all first."""
    query = f"SELECT manifest_path, manifest_length, partition_spec_id FROM read_avro({literal(manifest_list)})"
    manifests = db.execute(query).fetchall()
    expect({path: size for path, size, _ in manifests})
    return {path: known[path] if path in known else _entries(db, path, spec) for path, _, spec in manifests}


def _entries(db: Connection, manifest: str, spec: int) -> list[Listed]:
    rows = db.execute(
        "SELECT f.file_path, f.file_size_in_bytes, j ->> 'content', j ->> 'partition'"
        f" FROM (SELECT data_file AS f, to_json(data_file) AS j FROM read_avro({literal(manifest)}) WHERE status <> 2)"
    ).fetchall()
    return [
        Listed(path, size, content in (None, "0"), spec, list(msgspec.json.decode(partition or "{}").values()))
        for path, size, content, partition in rows
    ]


class Partitioning:
    """A table's specs, as far as they tell a column's values: buckets and truncations do not."""

    def __init__(self, metadata: dict[str, Any], columns: Columns) -> None:
        schemas = [s for s in metadata.get("schemas") or () if s.get("schema-id") == metadata.get("current-schema-id")]
        names = {field["id"]: field["name"] for field in (schemas or [metadata["schema"]])[0]["fields"]}
        self._columns = columns
        self._specs: dict[int, list[tuple[int, str, str]]] = {}
        for spec in metadata.get("partition-specs") or ():
            self._specs[spec["spec-id"]] = [
                (at, name, field["transform"])
                for at, field in enumerate(spec["fields"])
                if (name := names.get(field.get("source-id"))) in columns
                and (
                    (field["transform"] == "identity" and columns[name] in _EXACT)
                    or (field["transform"] in UNITS and is_time(columns[name]))
                )
            ]
        self.keys = tuple(dict.fromkeys(name for _, name, _ in self._specs.get(metadata["default-spec-id"], ())))

    def file(self, entry: Listed) -> DataFile:
        spans: dict[str, Span] = {}
        for at, name, transform in self._specs.get(entry.spec, ()):
            try:
                spans[name] = _span(entry.partition[at], transform, self._columns[name])
            except (ValueError, OverflowError, IndexError):  # outside Python's calendar: the file is always read
                spans.pop(name, None)
        return DataFile(entry.path, entry.size, spans)


def _span(value: Any, transform: str, kind: str) -> Span:
    if value is None:
        return None, None
    if transform == "identity" and kind != "DATE":
        text = str(value).lower() if kind == "BOOLEAN" else str(value)
        return text, text
    if isinstance(value, str):
        return period(dt.datetime.fromisoformat(value), "day", kind)
    if transform in ("year", "month"):
        years, months = divmod(value * (12 if transform == "year" else 1), 12)
        return period(dt.datetime(1970 + years, 1 + months, 1), transform, kind)
    unit = "hour" if transform == "hour" else "day"
    return period(_EPOCH + dt.timedelta(**{f"{unit}s": value}), unit, kind)
