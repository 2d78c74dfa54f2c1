"""The `sources` and `tables` of shelduck.yaml: where data lies."""

from shelduck.config.base import Positive, one_or_many
from shelduck.config.databases import DatabaseSource
from shelduck.config.formats import FileOptions
from shelduck.config.lakes import LakeSource
from shelduck.config.remote import RemoteSource

SourceSettings = DatabaseSource | LakeSource | RemoteSource
"""Each `type` is opened by the module of that name in `shelduck.sources.kinds`."""


class Location(FileOptions, frozen=True):
    """One way to reach a table: `files` (a file, folder or glob), or a source's `table` by its dotted name."""

    files: str | tuple[str, ...] | None = None
    table: str | None = None
    partition: str | tuple[str, ...] | None = None

    @property
    def partition_keys(self) -> tuple[str, ...]:
        return one_or_many(self.partition)


class TableSettings(Location, frozen=True):
    """A table that callers can name. With `paths`, the first is its default."""

    max_partitions: Positive | None = None
    require_filter: bool = False
    paths: dict[str, Location] = {}

    @property
    def locations(self) -> dict[str, Location]:
        """Each way to the data by its name; a table with one way calls it ''."""
        return self.paths or {"": self}
