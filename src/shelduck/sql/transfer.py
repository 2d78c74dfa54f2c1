"""Python rows as a query, to hand them back to DuckDB with no Arrow or pandas."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from shelduck.sql.text import literal, quote


def text_list(values: Sequence[str | None]) -> str:
    """A VARCHAR[] constant. One JSON text parses far faster than as many SQL literals."""
    return f"""from_json({literal(msgspec.json.encode(values).decode())}, '["VARCHAR"]')"""


def survives_python(types: Sequence[str]) -> bool:
    """Whether values of these types come back the same. A timedelta has no months, and a datetime no nanoseconds.

    A struct with no field names does not, but DuckDB 1.5 cannot keep one in a table either.
    """
    lossy = re.search(r"INTERVAL|_NS\b|GEOMETRY|UNION\(|VARIANT|JSON\[|[ (]MAP\(|MAP\(\w+[\[(]", "\n".join(types))
    return not lossy or any(re.search(r"(STRUCT|TUPLE)\([\w\[\]]+[,)]", kind) for kind in types)


def rows_query(columns: Sequence[str], types: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """A query that gives `rows`. A value is of its type as DuckDB returns it, or is text that casts to it."""
    return "SELECT " + ", ".join(
        f"CAST(unnest({text_list([_text(row[at], kind) for row in rows])}) AS {_castable(kind)}) AS {quote(name)}"
        for at, (name, kind) in enumerate(zip(columns, types, strict=True))
    )


def _castable(kind: str) -> str:
    return kind.replace('"NULL"', "INTEGER")


def _text(value: Any, kind: str) -> str | None:
    match value:
        case None | str():
            return value
        case bytes():
            return "".join(f"\\x{byte:02X}" for byte in value)
        case dt.timedelta():
            return f"{value.days} days {value.seconds * 1_000_000 + value.microseconds} microseconds"
        case list() | tuple():
            opening, closing = "[]" if isinstance(value, list) or kind.endswith("]") else "()"
            return opening + ", ".join(_member(member, kind.rpartition("[")[0]) for member in value) + closing
        case dict():
            sign = "=" if kind.startswith("MAP") else ": "
            return "{" + ", ".join(f"{_member(k, '')}{sign}{_member(v, '')}" for k, v in value.items()) + "}"
    return str(value)


def _member(value: Any, kind: str) -> str:
    text = _text(value, kind)
    if text is None or isinstance(value, list | tuple | dict):
        return text or "NULL"
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
