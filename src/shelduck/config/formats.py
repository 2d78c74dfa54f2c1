"""How a table's files are read."""

from typing import Annotated, Literal

import msgspec

from shelduck.config.base import Value

ColumnType = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^(text|integer|number|date|timestamp|decimal\([1-9]\d?, ?\d\d?\))$",
        description="text, integer, number, date, timestamp or decimal(P,S)",
    ),
]


class FileOptions(Value, frozen=True):
    """All but `format` are for CSV, JSON and Excel, and are needed only where a file is ambiguous."""

    format: Literal["parquet", "csv", "json", "excel"] | None = None
    types: dict[str, ColumnType] = {}
    date_format: str | tuple[str, ...] | None = None
    """As for strptime, such as %d/%m/%Y."""
    decimal: Literal[".", ","] | None = None
    nulls: tuple[str, ...] = ()
    """More words for a missing value."""
    tidy: bool = True
    """Trim text, make no-break spaces plain, and compose accents (NFC)."""
    header_row: Annotated[int, msgspec.Meta(ge=0, le=1000)] | None = None
    """Counted from 1. With 0 there is no header."""
    totals: Literal["skip", "keep"] | None = None
    pad_rows: bool = False
    delimiter: Annotated[str, msgspec.Meta(pattern=r"^[\t -!#-~]$", description="one character")] | None = None
    encoding: Literal["utf-8", "utf-16", "latin-1"] = "utf-8"
    sheet: str | None = None
