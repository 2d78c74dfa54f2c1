import contextlib
import itertools
import sqlite3
from types import SimpleNamespace

import duckdb
import pytest

import shelduck
from shelduck.sources.extensions import load_extension
from shelduck.sql.text import literal
from tests.support import plain, write

_numbers = itertools.count()


def with_extension(db, name):
    if not duckdb.__version__.startswith("1.5."):
        pytest.skip("the extensions are installed for DuckDB 1.5 only")
    load_extension(db, name)
    return db


@pytest.fixture(scope="session")
def mysql():
    with_extension(plain(), "mysql_scanner")
    from tests.servers.mysql import mysql

    with mysql() as server:
        yield server


@pytest.fixture
def opened(tmp_path):
    """Writes a project, and gives a session in it."""
    with contextlib.ExitStack() as stack:

        def open_project(files, **caller):
            project = stack.enter_context(shelduck.open(write(tmp_path, files)))
            return stack.enter_context(project.session(**caller))

        yield open_project


@pytest.fixture
def database(request, tmp_path):
    """An empty database of the kind given: its `source` settings, its `schema`, and `run` for its own SQL."""
    kind, name = request.param, f"sources_{next(_numbers)}"
    db = with_extension(plain(), f"{kind}_scanner")
    if kind == "sqlite":

        def run(*statements):
            with contextlib.closing(sqlite3.connect(tmp_path / "data.db")) as file:
                file.executescript(";".join(statements))

        run("VACUUM")
        return SimpleNamespace(kind=kind, run=run, schema="main", source={"type": kind, "path": "data.db"})
    server = request.getfixturevalue(kind)

    def run(*statements):
        for statement in statements:
            rest = ", use_transaction = false" if kind == "postgres" else ""
            db.execute(f"CALL {kind}_execute('server', {literal(statement)}{rest})")

    url = f"{server.url.removesuffix('/postgres')}/{name}"
    db.execute(f"ATTACH '{server.url}' AS server (TYPE {kind})")
    run(f"CREATE DATABASE {name}")
    db.execute(f"DETACH server; ATTACH '{url}' AS server (TYPE {kind})")
    schema = "public" if kind == "postgres" else name
    return SimpleNamespace(kind=kind, run=run, schema=schema, source={"type": kind, "url": url}, db=db, server=server)
