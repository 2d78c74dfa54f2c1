"""Loads DuckDB's extensions into an engine that is not yet locked."""

import importlib.util
from pathlib import Path

import duckdb

from shelduck.errors import Unavailable
from shelduck.sql.text import literal
from shelduck.sql.tree import Connection


def load_extension(db: Connection, name: str) -> None:
    """From an installed wheel if there is one, else through DuckDB's own INSTALL. DuckDB checks its signature."""
    for package in (f"duckdb_core_ext_{name}", f"duckdb_extension_{name}"):
        if (spec := importlib.util.find_spec(package)) and spec.origin:
            for file in Path(spec.origin).parent.rglob(f"{name}.duckdb_extension"):
                if f"v{duckdb.__version__}" in file.parts:
                    db.execute(f"LOAD {literal(str(file))}")
                    return
    try:
        db.execute(f"INSTALL {name}; LOAD {name}")
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        raise Unavailable(f"DuckDB's {name} extension cannot be installed. {reason}") from None
