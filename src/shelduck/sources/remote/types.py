"""The DuckDB type that stands for a type of Trino's, or of Hive's as Glue writes them."""

import re

from shelduck.sql.text import quote

_PLAIN = {
    **{name: name.upper() for name in ("boolean", "tinyint", "smallint", "integer", "bigint", "double", "date")},
    "int": "INTEGER",
    "real": "FLOAT",
    "float": "FLOAT",
    "binary": "BLOB",
    "varbinary": "BLOB",
    "timestamptz": "TIMESTAMP WITH TIME ZONE",
    "timestamp": "TIMESTAMP",
}
_FIELD = r'(?s)^(?:(?:"([^"]*)"|([^(<]*?))[\s:]+)??(interval [a-z ]+|\w+(?:[(<].*[)>])?(?: with time zone)?)$'
"""Trino may leave a name with spaces unquoted, so the type is what ends the text."""


def duckdb_type(kind: str) -> str:
    """A type with no counterpart is read as text."""
    kind = kind.strip()
    name, inner = re.findall(r"(?s)(\w*)\s*(?:[(<](.*)[)>])?", kind)[0]
    name, members = name.lower(), _split(inner)
    if name == "array":
        return f"{duckdb_type(inner)}[]"
    if name == "map":
        return f"MAP({', '.join(map(duckdb_type, members))})"
    if name in ("row", "struct"):
        fields = ([*re.findall(_FIELD, member), ("", "", "")][0] for member in members)
        listed = (f"{quote(quoted or bare or '_')} {duckdb_type(rest)}" for quoted, bare, rest in fields)
        return f"STRUCT({', '.join(listed)})"
    if name == "decimal":
        width, scale = [*members, "0"][:2] if members else ("10", "0")
        return f"DECIMAL({int(width)},{int(scale)})"
    return _PLAIN.get(name + "tz" * kind.lower().endswith("with time zone"), "VARCHAR")


def _split(text: str) -> list[str]:
    members, depth = [""], 0
    for token in re.findall(r'(?s)"[^"]*"|.', text):
        depth += (token in "(<") - (token in ")>")
        if token == "," and not depth:
            members.append("")
        else:
            members[-1] += token
    return [member.strip() for member in members if member.strip()]
