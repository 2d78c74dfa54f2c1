"""Sources that are query engines of their own."""

from shelduck.config.base import Value


class TrinoSource(Value, frozen=True, tag_field="type", tag="trino"):
    url: str


RemoteSource = TrinoSource
