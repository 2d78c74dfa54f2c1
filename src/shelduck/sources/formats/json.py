"""JSON files."""

from collections.abc import Sequence

from shelduck.sources.base import Columns, describe
from shelduck.sources.formats.base import Format, Layout, reader_arguments
from shelduck.sql.tree import Connection


class JSON(Format):
    def describe(self, db: Connection, paths: Sequence[str], hive: Columns) -> Layout:
        return Layout(describe(db, self._query(paths, hive)))

    def read(self, paths: Sequence[str], hive: Columns, own: Layout, whole: Layout) -> tuple[str, Columns]:
        return self._query(paths, hive), own.columns

    def _query(self, paths: Sequence[str], hive: Columns) -> str:
        return f"FROM read_json({reader_arguments(paths, hive)}, sample_size = -1)"
