"""A table made of files on S3."""

import contextlib
import time
import zlib
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import msgspec

from shelduck.config.loading import write_cache
from shelduck.config.sources import Location
from shelduck.errors import ShelduckError, Unavailable
from shelduck.sources.base import TRUSTED_SECONDS, Columns, Scan, Selection, Source, Table, Values, describe, no_rows
from shelduck.sources.files import widened
from shelduck.sources.formats import Layout, format_name, format_of
from shelduck.sources.listing import hive_type
from shelduck.sources.s3.objects import Objects, pinned
from shelduck.sources.s3.store import Entry
from shelduck.sources.s3.walk import Level, Request, Root, Walk, hive_values
from shelduck.sql.text import fold
from shelduck.sql.tree import Connection

_KEPT_SELECTIONS = 64


class _Schema(msgspec.Struct, frozen=True):
    """`basis` are the files that it was learnt from; `extra` are the columns that only other files have shown."""

    basis: list[Entry]
    levels: list[list[Level]]
    hive: Columns
    layout: Layout
    extra: Columns


class _Trail(NamedTuple):
    """What the last statement with the same partition predicate asked, and found."""

    requests: list[Request]
    files: list[Entry]


class S3Files(Table):
    """Its columns are the union of those of its oldest, its newest and its selected files."""

    distant = True

    def __init__(
        self, source: Source, location: Location, roots: Sequence[Root], objects: Objects, cache: Path | None
    ) -> None:
        self.source, self.keys = source, location.partition_keys
        self._location, self._roots, self._objects = location, roots, objects
        self._identity = msgspec.json.encode((location, [store.endpoint for store, _ in roots]))
        self._saved = cache and cache / f"schema-{zlib.crc32(self._identity):08x}.json"
        self._schema, self._checked = self._load()
        self._trails: dict[str, _Trail] = {}
        self._layouts: dict[Hashable, Layout] = {}

    def columns(self, db: Connection) -> Columns:
        return (self._schema or self._learn(db, self._walk())).layout.columns

    def doubt(self, db: Connection) -> None:
        if time.time() - self._checked > TRUSTED_SECONDS:
            self._learn(db, self._walk())

    def version(self, db: Connection) -> Hashable | None:
        return None if self.keys else tuple(self._walk().whole())

    def scan(self, db: Connection, selection: Selection) -> Scan:
        walk = self._walk()
        schema = self._schema or self._learn(db, walk)
        question = selection.predicate if self.keys else ""
        early = None
        if trail := self._trails.get(question):
            walk.start(trail.requests)
            with contextlib.suppress(ShelduckError, duckdb.IOException):
                if (tuple(trail.files), *schema.hive.items()) in self._layouts:
                    early = self._scan(db, schema, trail.files, selection)
                    selection.meanwhile(early)
        count = None
        if self.keys:
            files, count = walk.chosen(selection, schema.levels, lambda values: self._key_types(schema, values))
        else:
            files = walk.whole()
        if not (early and trail and trail.files == files):
            tags = {entry.url: entry for entry in schema.basis}
            if any(tags.get(e.url, e) != e for e in files) if self.keys else files != schema.basis:
                self._learn(db, walk)
            early = self._scan(db, self._schema or schema, files, selection)
        self._trails = self._trails if len(self._trails) < _KEPT_SELECTIONS else {}
        self._trails[question] = _Trail(walk.requests, files)
        return early._replace(partitions=count)

    def _walk(self) -> Walk:
        return Walk(self._objects.ranges.pool, self._roots, self.keys)

    def _key_types(self, schema: _Schema, partitions: Sequence[Values]) -> Columns:
        known = {fold(key): kind for key, kind in schema.hive.items()}
        return {key: _fitted(known[fold(key)], [p[at] for p in partitions]) for at, key in enumerate(self.keys)}

    def _scan(self, db: Connection, schema: _Schema, files: list[Entry], selection: Selection) -> Scan:
        if not files:
            return Scan(no_rows(schema.layout.columns), schema.layout.columns, {}, size=0)
        sizes = {pinned(entry): entry.size for entry in files}
        size, start = sum(sizes.values()), None
        if self._is_parquet(files):
            size, start = self._objects.weigh(db, sizes, selection.reads, selection)
        selection.afford(size)
        pairs = self._pairs(files)
        hive = {key: _fitted(schema.hive.get(key), [pair[key] for pair in pairs]) for key in pairs[0]}
        own = self._layout(db, files, hive)
        known = {fold(name): kind for name, kind in schema.layout.columns.items()}
        typed = {name: kind for name, kind in own.columns.items() if name not in own.blank}
        news = {
            name: kind for name, kind in typed.items() if known.get(fold(name)) != kind or name in schema.layout.blank
        }
        if news:
            extra = _union(db, schema.extra, news)
            layout = _extended(db, schema.layout, extra)
            if layout != schema.layout:
                schema = self._keep(_Schema(schema.basis, schema.levels, schema.hive | hive, layout, extra))
        query = widened(format_of(self._location, list(sizes)), list(sizes), hive, own, schema.layout)
        return Scan(query, schema.layout.columns, {e.url: e.tag for e in files}, size=size, start=start)

    def _is_parquet(self, files: list[Entry]) -> bool:
        return (self._location.format or format_name(files[0].url)) == "parquet"

    def _pairs(self, files: list[Entry]) -> list[dict[str, str | None]]:
        pairs = [hive_values(entry.url) for entry in files]
        if any(pair.keys() != pairs[0].keys() for pair in pairs):
            raise Unavailable(f"The files of {self._location.files} lie under different partition keys.")
        return pairs

    def _layout(self, db: Connection, files: list[Entry], hive: Columns) -> Layout:
        key = (tuple(files), *hive.items())
        if not (layout := self._layouts.get(key)):
            paths = [pinned(entry) for entry in files]
            if self._is_parquet(files):
                self._objects.request_footers(paths)
            layout = format_of(self._location, paths).describe(db, paths, hive)
            self._layouts = (self._layouts if len(self._layouts) < _KEPT_SELECTIONS else {}) | {key: layout}
        return layout

    def _learn(self, db: Connection, walk: Walk) -> _Schema:
        basis, levels, seen = walk.survey() if self.keys else (walk.whole(), [], {})
        if not (basis := sorted(set(basis))):
            under = f" under folders named {'=.../'.join(self.keys)}=..." if self.keys else ""
            raise Unavailable(f"No file matches {self._location.files}{under}.")
        pairs = self._pairs(basis)
        hive = {key: hive_type(seen.get(fold(key)) or [pair[key] for pair in pairs]) for key in pairs[0]}
        layout = self._layout(db, basis, hive)
        extra = self._schema.extra if self._schema and self.keys else {}
        extra = {name: kind for name, kind in extra.items() if name not in hive}
        self._checked = time.time()
        return self._keep(_Schema(basis, levels, hive, _extended(db, layout, extra), extra))

    def _keep(self, schema: _Schema) -> _Schema:
        self._schema = schema
        if self._saved:
            body = msgspec.json.encode((self._identity, schema, self._checked))
            write_cache(self._saved, (zlib.crc32(body), msgspec.Raw(body)))
        return schema

    def _load(self) -> tuple[_Schema | None, float]:
        if self._saved:
            with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
                checksum, body = msgspec.json.decode(self._saved.read_bytes(), type=tuple[int, msgspec.Raw])
                identity, schema, checked = msgspec.json.decode(body, type=tuple[bytes, _Schema, float])
                if checksum == zlib.crc32(body) and identity == self._identity:
                    return schema, checked
        return None, 0


def _fitted(kind: str | None, values: Sequence[str | None]) -> str:
    """A key's type, or text if it cannot hold these values."""
    if kind and (not any(values) or hive_type(values) == kind):
        return kind
    return "VARCHAR" if kind else hive_type(values)


def _extended(db: Connection, layout: Layout, extra: Columns) -> Layout:
    """A column that has had no values takes its type from the first files in which it has some."""
    columns = layout.columns | {name: extra[name] for name in layout.blank if name in extra}
    return Layout(_union(db, columns, extra), layout.detail, tuple(name for name in layout.blank if name not in extra))


def _union(db: Connection, first: Columns, second: Columns) -> Columns:
    return (
        describe(db, f"({no_rows(first)}) UNION ALL BY NAME ({no_rows(second)})")
        if first and second
        else first | second
    )
