"""Tables in a DuckDB file, attached read-only and attached again whenever the file changes."""

import os
from collections.abc import Hashable

from shelduck.config import Config
from shelduck.config.base import expand
from shelduck.config.databases import DuckDBSource, SQLiteSource
from shelduck.config.sources import Location
from shelduck.errors import Unavailable
from shelduck.sources.base import Columns, Scan, Selection, Source, Table, describe, unguessable_name
from shelduck.sources.listing import File
from shelduck.sources.local import local_file
from shelduck.sources.registry import Context
from shelduck.sql.text import fold, literal, quote
from shelduck.sql.tree import Connection


def open_source(name: str, settings: DuckDBSource, context: Context) -> Source:
    return DuckDBFile(name, settings, context.config)


class DatabaseFile(Source):
    """`log` ends the name of the file that holds recent writes, and `companions` those of all that lie beside it."""

    kind: str
    log: str
    companions: tuple[str, ...]

    def __init__(self, name: str, settings: DuckDBSource | SQLiteSource, config: Config) -> None:
        self.name, self.config, self._settings = name, config, settings
        self.catalog = unguessable_name()

    @property
    def _path(self) -> str:
        return os.path.realpath(os.path.join(self.config.root, os.path.expanduser(expand(self._settings.path))))

    def allowed(self) -> list[str]:
        return [self._path + ending for ending in ("", *self.companions)]

    def files(self) -> tuple[File, ...]:
        path = self._path
        if not os.path.isfile(path):
            raise Unavailable(f"The source {self.name} has no file at {self._settings.path}.")
        return tuple(local_file(name) for name in (path, path + self.log) if os.path.exists(name))

    def refresh(self, db: Connection, state: Hashable) -> Hashable:
        files = self.files()
        if state != files or not all(file.settled for file in files):
            self.rest(db, state)
            db.execute(f"ATTACH {literal(self._path)} AS {self.catalog} (TYPE {self.kind}, READ_ONLY)")
        return files

    def rest(self, db: Connection, state: Hashable) -> Hashable:
        db.execute(f"DETACH DATABASE IF EXISTS {self.catalog}")
        return None


class DuckDBFile(DatabaseFile):
    kind, log, companions = "duckdb", ".wal", (".wal", ".wal.checkpoint", ".wal.recovery", ".checkpoint.wal")

    def table(self, name: str, location: Location) -> Table:
        return _DuckDBTable(self, name.split(".", 1))

    def table_names(self, db: Connection, schema: str) -> list[str]:
        here = f"table_catalog = {literal(self.catalog)} AND lower(table_schema) = {literal(fold(schema))}"
        rows = db.execute(f"SELECT table_name FROM information_schema.tables WHERE {here} ORDER BY 1").fetchall()
        return [name for (name,) in rows]


class _DuckDBTable(Table):
    source: DuckDBFile

    def __init__(self, source: DuckDBFile, name: list[str]) -> None:
        self.source, self._name = source, name
        self._query = f"FROM {quote(source.catalog, *name)}"
        self._known: tuple[tuple[File, ...], Scan] | None = None

    def columns(self, db: Connection) -> Columns:
        return self._scan(db).columns

    def scan(self, db: Connection, selection: Selection) -> Scan:
        return self._scan(db)

    def version(self, db: Connection) -> Hashable | None:
        versions = self._scan(db).versions
        return tuple(versions.items()) if versions else None

    def _scan(self, db: Connection) -> Scan:
        files = self.source.files()
        if (known := self._known) and known[0] == files and all(file.settled for file in files):
            return known[1]
        stored = db.execute(
            f"FROM duckdb_tables() SELECT 1 WHERE database_name = {literal(self.source.catalog)}"
            f" AND lower(table_name) = {literal(fold(self._name[-1]))}"
            f" AND lower(schema_name) = {literal(fold(self._name[0]) if self._name[1:] else 'main')}"
        ).fetchall()
        # A view may read the clock, so only a stored table has a version.
        versions = {file.path: file.version for file in files} if stored and all(f.settled for f in files) else None
        scan = Scan(self._query, describe(db, self._query), versions)
        self._known = files, scan
        return scan
