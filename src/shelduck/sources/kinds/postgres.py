"""Tables and views in PostgreSQL."""

import re

import duckdb

from shelduck.config.databases import PostgresSource
from shelduck.sources.base import Source
from shelduck.sources.database_server import Column, ServerSource
from shelduck.sources.registry import Context
from shelduck.sql.tree import Connection

# The extension compares text in the "C" collation, which is DuckDB's order if the bytes are UTF-8. It does not escape
# backslashes. char(n) and citext ignore spaces or case, and an unbounded numeric is rounded as it is read.
_COLUMNS = """
SELECT a.attname::text, format_type(a.atttypid, a.atttypmod),
       t.typname IN ('int2', 'int4', 'int8', 'bool', 'date', 'timestamp', 'timestamptz', 'uuid', 'float4', 'float8')
       OR t.typname = 'numeric' AND a.atttypmod >> 16 BETWEEN 1 AND 38
       OR t.typname IN ('text', 'varchar') AND o.collisdeterministic
          AND current_setting('server_encoding') = 'UTF8' AND current_setting('standard_conforming_strings') = 'on'
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_collation o ON o.oid = a.attcollation
WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid = (
    SELECT c.oid {tables} AND c.relname IN ({table}, lower({table})) ORDER BY c.relname <> {table} LIMIT 1)
ORDER BY a.attnum
"""
_TABLES = """FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = {schema} AND c.relkind IN ('r', 'p', 'v', 'm', 'f')"""


def open_source(name: str, settings: PostgresSource, context: Context) -> Source:
    return Postgres(name, settings, context.config.settings)


class Postgres(ServerSource):
    kind, schemes, clear_cache = "postgres", ("postgresql", "postgres"), "pg_clear_cache"
    defaults = {"connect_timeout": "5", "application_name": "shelduck", "tcp_user_timeout": "15000"}

    def attach(self, db: Connection, parameters: dict[str, str]) -> None:
        """DuckDB cannot interrupt a wait for the server, so the server is given the time limit too."""
        limit = {"options": f"-c statement_timeout={int(self.project.limits.statement_seconds * 1000) + 200}"}
        try:
            super().attach(db, limit | parameters)
        except duckdb.Error as error:
            if not re.search("startup parameter|command-line options", str(error)):  # a pooler's refusal
                raise
            super().attach(db, parameters)

    def connection_text(self, parameters: dict[str, str]) -> str:
        return " ".join(f"{key}={_text(value)[1:]}" for key, value in parameters.items())

    def declared(self, db: Connection, schema: str, table: str) -> list[Column]:
        sql = _COLUMNS.format(tables=_TABLES.format(schema=_text(schema or "public")), table=_text(table))
        return [Column(name, kind, bool(exact)) for name, kind, exact in self.ask(db, sql)]

    def table_names(self, db: Connection, schema: str) -> list[str]:
        readable = "NOT c.relispartition AND has_any_column_privilege(c.oid, 'SELECT')"
        sql = f"SELECT c.relname::text {_TABLES.format(schema=_text(schema or 'public'))} AND {readable}"
        return sorted(name for (name,) in self.ask(db, sql))


def _text(value: str) -> str:
    return "E'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
