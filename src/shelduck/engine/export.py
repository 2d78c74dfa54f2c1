"""Writes a query's rows to a file with DuckDB's COPY."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from shelduck.errors import QueryError, SourceError
from shelduck.sql.text import literal, quote
from shelduck.sql.tree import Connection

_FORMATS = {".csv": "csv", ".parquet": "parquet", ".jsonl": "json", ".ndjson": "json", ".json": "json, ARRAY true"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def file_format(target: Path) -> str:
    if target.suffix.lower() not in _FORMATS:
        raise QueryError(f"Rows cannot be saved as {target.name}. End the name in {', '.join(_FORMATS)}.")
    return _FORMATS[target.suffix.lower()]


def target_of(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise QueryError("Rows are saved to a file: give its path.")
    file_format(target := Path(path))
    return target


def copy(db: Connection, query: str, columns: Sequence[str], types: Sequence[str], target: Path, scratch: Path) -> int:
    """`target` is replaced only by a whole file. In CSV, text that a spreadsheet would run starts with a quote mark."""
    kind = file_format(target)
    if kind == "csv":
        cells = (
            f"{_inert(f'#{at}', types[at - 1])} AS {quote(_inert_name(name))}" for at, name in enumerate(columns, 1)
        )
        query = f"SELECT {', '.join(cells)} FROM ({query}\n)"
    written, beside = scratch / f"export-{os.urandom(8).hex()}", target.with_name(f".{target.name}.{os.getpid()}")
    try:
        scratch.mkdir(exist_ok=True)
        count = db.execute(f"COPY ({query}\n) TO {literal(str(written))} (FORMAT {kind})").fetchall()[0][0]
        shutil.move(written, beside)
        beside.replace(target)
    except OSError as error:
        raise SourceError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        written.unlink(missing_ok=True)
        if os.path.exists(beside):
            beside.unlink()
    return int(count)


def _inert_name(name: str) -> str:
    return "'" + name if name.startswith(_FORMULA_STARTS) else name


def _inert(column: str, kind: str) -> str:
    if kind not in ("VARCHAR", "BLOB", "JSON", "VARIANT") and not kind.startswith(("ENUM", "UNION")):
        return column
    text, codes = f"{column}::VARCHAR", ", ".join(str(ord(start)) for start in _FORMULA_STARTS)
    return f"CASE WHEN unicode({text}) IN ({codes}) THEN '''' || {text} ELSE {text} END"
