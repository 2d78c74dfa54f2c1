"""Helpers that every area's tests share."""

import os
import textwrap
from collections import Counter
from pathlib import Path

import duckdb
import pytest
import yaml


def plain() -> duckdb.DuckDBPyConnection:
    """DuckDB with no Shelduck: where expected rows come from."""
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def write(root: Path, files: dict) -> Path:
    """Write a project. A `.parquet` name takes a query; any other takes text, bytes, or data to dump as YAML."""
    db = None
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif name.endswith(".parquet"):
            db = db or plain()
            db.sql(content).write_parquet(str(path))
        elif isinstance(content, str):
            path.write_text(textwrap.dedent(content), encoding="utf-8")
        else:
            path.write_text(yaml.safe_dump(content, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return root


def bag(rows) -> Counter:
    """Rows in no order, with floats rounded."""
    return Counter(repr(tuple(round(v, 6) if isinstance(v, float) else v for v in row)) for row in rows)


def missing(reason: str):
    """A server or program that a test needs is not here: skip, but fail in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
