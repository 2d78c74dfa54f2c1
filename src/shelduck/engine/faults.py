"""Turns DuckDB's errors into ones that tell a caller nothing hidden."""

import contextlib
import re
from collections.abc import Iterator

import duckdb

from shelduck.errors import ConfigError, QueryError, Refused, ShelduckError, SourceError, Unavailable
from shelduck.policy.access import Misfit

BINDING = (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException)
FATAL = (duckdb.FatalException, duckdb.InternalException)
_MAX_MESSAGE = 2_000


class Unreadable(SourceError):
    """A governed table cannot be read. The reason may quote hidden data, so only `check` shows `detail`."""

    def __init__(self, table: str, detail: str = "") -> None:
        super().__init__(
            f"The table {table} cannot be read under this role's policy. `shelduck check` gives the reason."
        )
        self.table, self.detail = table, detail

    def __reduce__(self) -> tuple[type[SourceError], tuple[str]]:
        return SourceError, (str(self),)


def message(error: BaseException, *, verbatim: bool = False) -> str:
    """DuckDB's words, without its guesses from the catalog. They quote only a `verbatim` statement."""
    text = str(error)
    if "does not exist" in text:
        text = re.sub(r"\s*Did you mean[^\n]*", "", text)
    text = text if verbatim else text.partition("\n\nLINE ")[0]
    return re.sub(r"__source_\w+", "source", text)[:_MAX_MESSAGE].strip()


def translate(error: duckdb.Error, memory: str, *, verbatim: bool) -> ShelduckError:
    if isinstance(error, duckdb.OutOfMemoryException):
        return Refused(f"The statement needs more than the memory limit of {memory}. Filter or aggregate earlier.")
    if isinstance(error, duckdb.PermissionException):
        return Refused("That path is outside the project's declared sources.")
    if isinstance(error, duckdb.IOException):
        return SourceError(message(error))
    return QueryError(message(error, verbatim=verbatim))


@contextlib.contextmanager
def reading(table: str, *, governed: bool, hidden: bool = False) -> Iterator[None]:
    """Names `table` in what goes wrong. `hidden`: the trouble is in something that its policy consults."""
    try:
        yield
    except (duckdb.InterruptException, *FATAL, Unreadable, Misfit):
        raise
    except (duckdb.Error, OSError, SourceError, ConfigError) as error:
        if hidden or (governed and not isinstance(error, Unavailable | ConfigError | FileNotFoundError)):
            raise Unreadable(table, message(error)) from None
        kind = ConfigError if isinstance(error, ConfigError) else SourceError
        reason = (
            f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else message(error)
        )
        raise kind(f"The table {table} cannot be read. {reason}") from None
