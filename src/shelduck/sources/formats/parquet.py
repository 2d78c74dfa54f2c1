"""Parquet files."""

from collections.abc import Sequence

from shelduck.sources.base import Columns, describe
from shelduck.sources.formats.base import Format, Layout, reader_arguments
from shelduck.sql.tree import Connection


class Parquet(Format):
    def describe(self, db: Connection, paths: Sequence[str], hive: Columns) -> Layout:
        return Layout(describe(db, f"FROM read_parquet({reader_arguments(paths, hive)})"))

    def read(self, paths: Sequence[str], hive: Columns, own: Layout, whole: Layout) -> tuple[str, Columns]:
        return f"FROM read_parquet({reader_arguments(paths, hive)})", own.columns
