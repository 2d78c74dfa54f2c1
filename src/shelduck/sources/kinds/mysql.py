"""Tables and views in MySQL."""

import re

from shelduck.config.databases import MySQLSource
from shelduck.sources.base import Source
from shelduck.sources.database_server import Column, ServerSource
from shelduck.sources.registry import Context
from shelduck.sql.text import literal, quote
from shelduck.sql.tree import Connection

_COLUMNS = """
SELECT CAST(column_name AS CHAR), CAST(data_type AS CHAR),
       CAST(concat_ws(' ', column_type, character_set_name) AS CHAR), CAST(numeric_precision AS SIGNED),
       CAST(@@sql_mode AS CHAR)
FROM information_schema.columns WHERE table_schema = {schema} AND table_name = {table} ORDER BY ordinal_position
"""
_TEXTS = frozenset({"char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum"})


def open_source(name: str, settings: MySQLSource, context: Context) -> Source:
    return MySQL(name, settings, context.config.settings)


class MySQL(ServerSource):
    """MySQL's collations ignore case, accents and final spaces, so it is never left to decide on text."""

    kind, schemes, clear_cache = "mysql", ("mysql",), "mysql_clear_cache"
    options = {
        "mysql_aggregate_pushdown_enabled": False,
        "mysql_order_pushdown_enabled": False,
        "mysql_tinyint1_as_boolean": False,  # it may hold 5
        "mysql_session_time_zone": "+00:00",
    }

    def connection_text(self, parameters: dict[str, str]) -> str:
        escaped = {key.replace("-", "_"): re.sub(r'["\\]', r"\\\g<0>", value) for key, value in parameters.items()}
        return " ".join(f'{key}="{value}"' for key, value in escaped.items())

    def declared(self, db: Connection, schema: str, table: str) -> list[Column]:
        columns = []
        rows = self.ask(db, _COLUMNS.format(schema=_schema(schema), table=_text(table)))
        for name, kind, whole, precision, mode in rows:
            dated = kind in ("date", "datetime") or (kind == "timestamp" and self.project.timezone == "UTC")
            exact = kind in ("tinyint", "smallint", "mediumint", "int", "bigint")
            exact |= (kind == "decimal" and precision <= 38) or (dated and "NO_ZERO_DATE" in mode)  # read as NULL
            columns.append(Column(name, whole, exact, kind in _TEXTS))
        return columns

    def value(self, column: Column) -> str:
        if column.type.startswith("timestamp") and not column.exact:  # an instant, shown in the project's zone
            return f"timezone({literal(self.project.timezone)}, timezone('UTC', {quote(column.name)}))"
        return quote(column.name)

    def can_send(self, column: Column, text: str) -> bool:
        """The extension does not escape every constant, and a narrow character set rejects some."""
        return text.isprintable() and not re.search(r"['\\]", text) and (text.isascii() or "utf8mb4" in column.type)

    def table_names(self, db: Connection, schema: str) -> list[str]:
        sql = f"SELECT CAST(table_name AS CHAR) FROM information_schema.tables WHERE table_schema = {_schema(schema)}"
        return sorted(name for (name,) in self.ask(db, sql))


def _schema(name: str) -> str:
    return _text(name) if name else "DATABASE()"


def _text(value: str) -> str:
    return f"_utf8mb4 x'{value.encode().hex()}'"
