"""What PostgreSQL and MySQL share. DuckDB's extension reads the rows; this decides which filters it may push down."""

import contextlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import duckdb

from shelduck.config.databases import Server
from shelduck.config.settings import Settings
from shelduck.config.sources import Location
from shelduck.errors import ConfigError, SourceError, Unavailable, did_you_mean
from shelduck.sources.base import Columns, Scan, Selection, Source, Table, describe, unguessable_name
from shelduck.sources.extensions import load_extension
from shelduck.sources.secrets import resolve, scrub
from shelduck.sql.text import literal, quote
from shelduck.sql.tree import Connection


class Column(NamedTuple):
    """A column as the server declares it.

    `exact`: the server compares its values just as DuckDB does. `narrows`: at least it finds every equal text.
    """

    name: str
    type: str
    exact: bool
    narrows: bool = False


class ServerSource(Source, ABC):
    needs_preparing = True
    kind: str
    """DuckDB's name for the extension's secrets and catalogs."""
    schemes: tuple[str, ...]
    clear_cache: str
    options: dict[str, object] = {}
    """The extension's settings."""
    defaults: dict[str, str] = {}
    """Connection parameters, unless the URL has its own."""

    def __init__(self, name: str, settings: Server, project: Settings) -> None:
        self.name, self.project = name, project
        self.catalog = unguessable_name()
        self.statement = 0
        """Differs for each statement."""
        self._settings, self._numbers = settings, itertools.count(1)
        self._failures = 0
        self._new: list[_ServerTable] = []

    @abstractmethod
    def declared(self, db: Connection, schema: str, table: str) -> list[Column]:
        """A table's columns as they are now; none if there is no such table. An empty `schema` is the default one."""

    def value(self, column: Column) -> str:
        return quote(column.name)

    def can_send(self, column: Column, text: str) -> bool:
        return False

    def prepare(self, db: Connection) -> None:
        login, parameters = self._address(resolve(self._settings))
        load_extension(db, f"{self.kind}_scanner")
        for name, value in self.options.items():
            db.execute(f"SET GLOBAL {name} = {literal(value)}")
        with self._reaching():
            listed = "".join(f", {key} {literal(value)}" for key, value in login.items() if value)
            db.execute(f"CREATE OR REPLACE SECRET {self.catalog} (TYPE {self.kind}{listed})")
            self.attach(db, parameters)

    def attach(self, db: Connection, parameters: dict[str, str]) -> None:
        options = f"TYPE {self.kind}, SECRET {self.catalog}, READ_ONLY"
        db.execute(f"ATTACH {literal(self.connection_text(parameters))} AS {self.catalog} ({options})")

    @abstractmethod
    def connection_text(self, parameters: dict[str, str]) -> str: ...

    def refresh(self, db: Connection, state: Hashable) -> Hashable:
        self.statement, failures = next(self._numbers), self._failures
        new, self._new = self._new, []
        for table in new:  # the planner asks for a table's keys before its columns
            with contextlib.suppress(SourceError):
                table.columns(db)
        return failures if state is None else state

    def rest(self, db: Connection, state: Hashable) -> Hashable:
        """A locked engine cannot log in anew, so one that has seen a failure is not kept: a password may be rotated."""
        if state not in (None, self._failures):
            raise duckdb.ConnectionException(self.name)
        return state

    def table(self, name: str, location: Location) -> Table:
        table = _ServerTable(self, name.split(".", 1))
        self._new.append(table)
        return table

    def ask(self, db: Connection, sql: str) -> list[tuple[Any, ...]]:
        """Run a query of Shelduck's own on the server."""
        with self._reaching():
            return db.execute(f"FROM {self.kind}_query({literal(self.catalog)}, {literal(sql)})").fetchall()

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            self._failures += 1
            lines = scrub(str(error), self._settings).partition("\n\nLINE ")[0].replace(self.catalog, self.name)
            reason = lines.rpartition('": ')[2].strip().partition("\n")[0]  # what comes before quotes the query
            raise Unavailable(f"The source {self.name} cannot be reached: {reason}") from None

    def _address(self, settings: Server) -> tuple[dict[str, object], dict[str, str]]:
        with contextlib.suppress(ValueError):
            url = urlsplit(settings.url)
            parameters = self.defaults | dict(parse_qsl(url.query))
            password = parameters.pop("password", unquote(url.password or ""))
            if url.scheme in self.schemes and "@" not in url.path + url.fragment:
                return {
                    "HOST": unquote(url.hostname or ""),
                    "PORT": url.port,
                    "DATABASE": unquote(url.path[1:]),
                    "USER": settings.user or unquote(url.username or ""),
                    "PASSWORD": settings.password or password,
                }, parameters
        raise ConfigError(
            f"The url of the source {self.name} must be {self.schemes[0]}://USER@HOST:PORT/DATABASE."
            " Give a password that has special characters under password."
        )


class _ServerTable(Table):
    """`keys` are the columns whose equality conditions narrow the scan, and are then tested again by DuckDB."""

    source: ServerSource

    def __init__(self, source: ServerSource, name: list[str]) -> None:
        self.source, self._name = source, name
        self._from = f"FROM {quote(source.catalog, *name)}"
        self._known: tuple[Hashable, list[Column], Columns] = None, [], {}

    def columns(self, db: Connection) -> Columns:
        return self._current(db)[1]

    def scan(self, db: Connection, selection: Selection) -> Scan:
        declared, columns = self._current(db)
        listed, terms = [], []
        for column in declared:
            name, value = quote(column.name), self.source.value(column)
            # No filter, sort or grouping is pushed through a CASE.
            listed.append(f"{value if column.exact else f'CASE WHEN {name} IS NOT NULL THEN {value} END'} AS {name}")
            texts = selection.constants(column.name, "VARCHAR") if column.name in self.keys else None
            if texts and all(self.source.can_send(column, text) for text in texts):
                terms.append(f"raw.{name} IN ({', '.join(map(literal, texts))})")
        where = f" WHERE {' AND '.join(terms)}" if terms else ""
        return Scan(f"SELECT {', '.join(listed)} {self._from} AS raw{where}", columns, None)

    def _current(self, db: Connection) -> tuple[list[Column], Columns]:
        """Asks the server once for each statement. Each engine's own copy of the catalog may be older."""
        source, (checked, known, columns) = self.source, self._known
        if checked == (now := (source.statement, id(db))):
            return known, columns
        schema, table = ["", *self._name][-2:]
        if not (declared := source.declared(db, schema, table)):
            hint = did_you_mean(table, source.table_names(db, schema))
            raise SourceError(f"The source {source.name} has no table {'.'.join(self._name)}.{hint}")
        if declared != known or list(self._described(db).items()) != list(columns.items()):
            db.execute(f"CALL {source.clear_cache}()")
            columns = describe(db, self._from)
        self._known = now, declared, columns
        self.keys = tuple(column.name for column in declared if column.narrows)
        return declared, columns

    def _described(self, db: Connection) -> Columns:
        with contextlib.suppress(duckdb.CatalogException):
            return describe(db, self._from)
        return {}
