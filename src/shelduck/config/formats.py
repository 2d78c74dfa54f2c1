"""How a table's files are read."""

from typing import Literal

from shelduck.config.base import Value


class FileOptions(Value, frozen=True):
    format: Literal["parquet", "csv", "json"] | None = None
