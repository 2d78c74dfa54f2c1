"""Sources that are databases."""

from shelduck.config.base import Value


class DuckDBSource(Value, frozen=True, tag_field="type", tag="duckdb"):
    path: str


DatabaseSource = DuckDBSource
