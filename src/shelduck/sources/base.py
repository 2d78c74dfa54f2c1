"""What the engine needs of any place where data lies."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol

from shelduck.config.sources import Location
from shelduck.errors import ConfigError
from shelduck.sql.text import quote
from shelduck.sql.tree import Connection

Columns = dict[str, str]
"""Names and DuckDB types, in order."""
Values = tuple[str | None, ...]
"""A partition's value for each key, as text."""


class Scan(NamedTuple):
    """The raw rows that one statement reads of a table."""

    sql: str
    columns: Columns
    versions: Mapping[str, str] | None
    """Each file or snapshot read, with its version. None where there is no telling whether it has changed."""
    partitions: int | None = None
    size: int | None = None
    """Estimated bytes."""


class Selection(Protocol):
    """What a statement needs of a table."""

    @property
    def columns(self) -> frozenset[str] | None:
        """Folded names that include every column read, the policy's too. None for all."""

    def choose(self, keys: Columns, partitions: Sequence[Values]) -> Sequence[int]:
        """The positions of the partitions to read. Refuses if they are too many."""


class Source:
    """One per project, shared by its engines. The default needs no setting up."""

    name = "files"
    needs_preparing = False
    """Whether `prepare` must run before an engine is locked."""

    def prepare(self, db: Connection) -> None:
        """Load extensions, create secrets and attach: whatever a locked engine can no longer do."""

    def allowed(self) -> list[str]:
        """The paths that a locked engine may read. One that ends in / is a whole directory."""
        return []

    def refresh(self, db: Connection, state: Hashable) -> Hashable:
        """Runs before each statement. `state` is what the last call on this engine returned, at first None."""
        return state

    def rest(self, db: Connection, state: Hashable) -> Hashable:
        """Runs when an engine goes idle, to let go of locks."""
        return state

    def table(self, name: str, location: Location) -> "Table":
        """The table that a location's `table` names, without the source's own name."""
        raise ConfigError(f"The source {self.name} has no tables.")

    def close(self) -> None:
        pass


class Table(ABC):
    """One path to a table's data. One per project, and thread-safe."""

    source: Source
    keys: tuple[str, ...] = ()
    """The partition columns."""
    distant = False
    """Whether reading costs a network request, so that a statement is first bound against `columns`."""

    @abstractmethod
    def columns(self, db: Connection) -> Columns: ...

    @abstractmethod
    def scan(self, db: Connection, selection: Selection) -> Scan: ...

    def version(self, db: Connection) -> Hashable | None:
        """Differs whenever any of the data does. None where there is no telling."""
        return None


def describe(db: Connection, query: str) -> Columns:
    return {row[0]: row[1] for row in db.execute(f"DESCRIBE {query}").fetchall()}


def no_rows(columns: Columns) -> str:
    """A query with these columns that reads nothing."""
    return f"SELECT {', '.join(f'NULL::{kind} AS {quote(name)}' for name, kind in columns.items())} WHERE FALSE"
