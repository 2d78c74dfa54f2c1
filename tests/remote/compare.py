"""Runs one statement in-process and on Trino, over the same files."""

import contextlib

import pytest

import shelduck
from tests.support import write

TINY = {"limits": {"read_size": "1B", "statement_seconds": 300}}
"""No statement fits here, so each is routed."""


@contextlib.contextmanager
def both(root, settings, files=None):
    """A session that runs everything itself, and one that routes everything."""
    here = write(root / "here", {"shelduck.yaml": settings, **(files or {})})
    there = write(root / "there", {"shelduck.yaml": settings | TINY, **(files or {})})
    with shelduck.open(here) as a, shelduck.open(there) as b, a.session() as local, b.session() as remote:
        yield local, remote


def assert_same(local, remote, sql):
    """The statement must order its rows."""
    wanted, found = local.sql(sql), remote.sql(sql)
    assert (wanted.provenance.engine, found.provenance.engine) == ("duckdb", "trino")
    assert (found.columns, found.types, found.row_count) == (wanted.columns, wanted.types, wanted.row_count), sql
    wrong = {
        name: (theirs, ours)
        for row, other in zip(wanted.rows, found.rows, strict=True)
        for name, ours, theirs in zip(wanted.columns, row, other, strict=True)
        if theirs != (pytest.approx(ours, rel=1e-9, nan_ok=True) if isinstance(ours, float) else ours)
    }
    assert not wrong, wrong
