"""Copies a table, or a range of its dates, into Iceberg or DuckLake."""

import datetime as dt
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb

from shelduck import Project
from shelduck.engine import Shared
from shelduck.engine.cost import Need
from shelduck.engine.database import Database
from shelduck.engine.keys import Use
from shelduck.engine.names import View
from shelduck.errors import ConfigError, SourceError, did_you_mean
from shelduck.sources.base import Columns, Table
from shelduck.sources.lakes.catalog import Lake, create_secret
from shelduck.sources.secrets import scrub
from shelduck.sql import tree
from shelduck.sql.text import fold, literal, quote

_UNLIMITED = 1 << 60
_DAYS_PER_COMMIT = 7


def load(
    project: Project,
    table: str,
    target: str,
    *,
    first: dt.date | None = None,
    last: dt.date | None = None,
    column: str | None = None,
    location: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Make `target` hold the rows of `table`, all or those from `first` to `last`, and return their number.

    Each commit replaces a range of days whole, so a run can be killed or repeated. No policy applies.
    """
    shared = project.edition().shared
    name, source = _origin(shared, table)
    lake, parts = _target(shared, target)
    if first and last and first > last:
        raise ConfigError(f"The range starts on {first}, after its end on {last}.")
    reader = Database(shared.config, shared.state, list)
    writer = Database(shared.config, shared.state, list)
    try:
        reader.prepare(source.source)
        reader.refresh(source.source)
        reader.db.execute(f"SET TimeZone = {literal(shared.config.settings.timezone)}")
        writer.db.execute(f"SET TimeZone = {literal(shared.config.settings.timezone)}")
        columns = source.columns(reader.db)
        day = _date_column(name, source, columns, column) if first or last or column else None
        batches = _batches(day, first, last)
        copied = 0
        for done, condition in enumerate(batches):
            progress(done, len(batches))
            with tempfile.TemporaryDirectory(dir=shared.state) as folder:
                rows = Path(folder, "rows.parquet")
                query = _rows(shared, reader.db, name, source, condition)
                copied += reader.db.execute(f"COPY ({query}) TO {literal(str(rows))}").fetchall()[0][0]
                _lend_credentials(shared, lake, writer.db)
                with lake.writing(writer.db):
                    keys = [key for key in columns if fold(key) in map(fold, source.keys)]
                    _replace(writer.db, (lake.catalog, *parts), rows, condition, keys, location)
        progress(len(batches), len(batches))
        return int(copied)
    except duckdb.Error as error:
        reason = scrub(str(error).partition("\n")[0].replace(lake.catalog, lake.name), shared.config.settings.sources)
        raise SourceError(f"{table} cannot be loaded into {target}. {reason}") from None
    finally:
        reader.db.close()
        writer.db.close()


def _origin(shared: Shared, table: str) -> tuple[str, Table]:
    """`table` is a table's name, or PATH.TABLE."""
    tables = shared.config.settings.tables
    known = {name: (name, next(iter(own.locations))) for name, own in tables.items()}
    known |= {f"{path}.{name}": (name, path) for name, own in tables.items() for path in own.paths}
    if table not in known:
        raise ConfigError(f"There is no table named {table}.{did_you_mean(table, known)}")
    return known[table][0], shared.sources.table(*known[table])


def _target(shared: Shared, target: str) -> tuple[Lake, list[str]]:
    name, _, rest = target.partition(".")
    lake = shared.sources.source(name) if rest and name in shared.config.settings.sources else None
    if not isinstance(lake, Lake):
        raise ConfigError(f"{target} must be SOURCE.SCHEMA.TABLE, where SOURCE is an Iceberg or DuckLake source.")
    return lake, rest.rsplit(".", 1) if "." in rest else ["main", rest]


def _date_column(name: str, source: Table, columns: Columns, chosen: str | None) -> str:
    dated = [column for column, kind in columns.items() if kind.startswith(("DATE", "TIMESTAMP"))]
    found = [column for column in dated if fold(column) in map(fold, [chosen] if chosen else source.keys)]
    if len(found) != 1:
        raise ConfigError(f"Name a date column of {name} with --column.{did_you_mean(chosen or '', dated)}")
    return found[0]


def _batches(column: str | None, first: dt.date | None, last: dt.date | None) -> list[str]:
    def days(start: dt.date | None, end: dt.date | None) -> str:
        own = quote(fold(column or ""))
        terms = [start and f"{own} >= {literal(start)}", end and f"{own} < {literal(end + dt.timedelta(1))}"]
        return " AND ".join(term for term in terms if isinstance(term, str)) or "TRUE"

    if not (first and last):
        return [days(first, last)]
    starts = [first + dt.timedelta(n) for n in range(0, (last - first).days + 1, _DAYS_PER_COMMIT)]
    return [days(start, min(start + dt.timedelta(_DAYS_PER_COMMIT - 1), last)) for start in starts]


def _rows(shared: Shared, db: tree.Connection, name: str, source: Table, condition: str) -> str:
    use = Use(View(name, "", (name,)), True)
    use.conditions.append(tree.parse(db, f"SELECT 1 WHERE {condition}")["where_clause"])
    need = Need(db, shared.config.settings, name, None, [use])
    need.limit = need.budget = _UNLIMITED
    return f"FROM ({source.scan(db, need).sql}) WHERE {condition}"


def _lend_credentials(shared: Shared, lake: Lake, db: tree.Connection) -> None:
    """Anew for each commit, since a long load outlives temporary ones."""
    if lake.writes_to_s3:
        for at, scope in enumerate(["s3://", *(scope for scope in shared.sources.scopes() if "://" in scope)]):
            create_secret(db, f"storage{at}", lake.store_of(scope), scope)


def _replace(
    db: tree.Connection, name: Sequence[str], rows: Path, condition: str, keys: list[str], location: str | None
) -> None:
    table, query = quote(*name), f"FROM read_parquet({literal(str(rows))}, hive_partitioning = false)"
    columns = {row[0]: row[1] for row in db.execute(f"DESCRIBE {query}").fetchall()}
    db.execute(f"CREATE SCHEMA IF NOT EXISTS {quote(*name[:2])}")
    try:
        present = {fold(row[0]) for row in db.execute(f"DESCRIBE {table}").fetchall()}
    except duckdb.CatalogException:
        present = set(map(fold, columns))
        listed = ", ".join(f"{quote(column)} {kind}" for column, kind in columns.items())
        place = f" WITH ('location' = {literal(location)})" if location else ""
        db.execute(f"CREATE TABLE {table} ({listed}){place}")
        if keys := [key for key in keys if not columns[key].startswith("TIMESTAMP")]:
            db.execute(f"ALTER TABLE {table} SET PARTITIONED BY ({', '.join(map(quote, keys))})")
    for column in [column for column in columns if fold(column) not in present]:
        db.execute(f"ALTER TABLE {table} ADD COLUMN {quote(column)} {columns[column]}")
    db.execute(f"BEGIN; DELETE FROM {table} WHERE {condition}; INSERT INTO {table} BY NAME {query}; COMMIT")
