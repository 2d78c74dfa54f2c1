"""Parquet files."""

from collections.abc import Sequence

from shelduck.sources.base import Columns, describe
from shelduck.sources.formats.base import Format, Layout, reader_arguments
from shelduck.sql.text import quote
from shelduck.sql.tree import Connection


class Parquet(Format):
    def describe(self, db: Connection, paths: Sequence[str], hive: Columns) -> Layout:
        return Layout(describe(db, f"FROM read_parquet({reader_arguments(paths, hive)})"))

    def read(self, paths: Sequence[str], hive: Columns, own: Layout, whole: Layout) -> tuple[str, Columns]:
        query = f"FROM read_parquet({reader_arguments(paths, hive)})"
        if hive and len(paths) == 1:  # for min(key) or max(key), DuckDB 1.5 would fail on the lone file's statistics
            keys = ", ".join(f"coalesce({quote(key)}, NULL) AS {quote(key)}" for key in hive)
            query = f"SELECT * REPLACE ({keys}) {query}"
        return query, own.columns
