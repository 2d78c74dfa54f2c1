"""Loads DuckDB's extensions into an engine that is not yet locked."""

import importlib.util
from pathlib import Path

import duckdb

from shelduck.errors import Unavailable
from shelduck.sql.text import literal
from shelduck.sql.tree import Connection

_TESTED = "1.5.5"
"""The DuckDB that lakes and databases are tested on."""


def load_extension(db: Connection, name: str) -> None:
    """From an installed wheel if there is one, else through DuckDB's own INSTALL. DuckDB checks its signature."""
    file = _in_wheel(name)
    try:
        db.execute(f"LOAD {literal(str(file))}" if file else f"INSTALL {name}; LOAD {name}")
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0].rstrip(". ")
        wheel = f"duckdb-extension-{name.replace('_', '-')}"
        raise Unavailable(
            f"The {name} extension of DuckDB {duckdb.__version__} cannot be {'loaded' if file else 'installed'}:"
            f" {reason}. Install the tested pair: pip install duckdb=={_TESTED} {wheel}=={_TESTED}"
        ) from None


def _in_wheel(name: str) -> Path | None:
    """An extension fits only the version of DuckDB that it was built for."""
    for package in (f"duckdb_core_ext_{name}", f"duckdb_extension_{name}"):
        if (spec := importlib.util.find_spec(package)) and spec.origin:
            for file in Path(spec.origin).parent.rglob(f"{name}.duckdb_extension"):
                if f"v{duckdb.__version__}" in file.parts:
                    return file
    return None
