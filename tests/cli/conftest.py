import io
import json
import sys
from typing import NamedTuple

import pytest

from shelduck.cli import main
from tests.support import write


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def project(tmp_path):
    sales = """
        select * from (values
            (1, 'east', 'Ann', date '2026-01-05', 10.50), (2, 'east', '=cmd()', date '2026-02-05', 20.00),
            (3, 'west', '王芳', date '2026-02-06', 1000.25), (4, 'north, far', 'Di', date '2026-03-01', 5.00)
        ) t(id, region, buyer, day, amount)"""
    files = {
        "sales.parquet": sales,
        "shelduck.yaml": "tables: {sales: {files: sales.parquet}}",
        "policies.yaml": """
            roles:
              admin: {tables: all}
              local: {tables: {sales: {rows: region in $region, deny: [buyer]}}}
            """,
        "semantic/sales.yaml": """
            tables: {sales: {key: [id], time: day}}
            dimensions: {region: {table: sales, sql: region}}
            metrics:
              revenue: {table: sales, sql: sum(amount), description: Money in.}
              buyers: {table: sales, sql: count(distinct buyer)}
            """,
    }
    return write(tmp_path / "project", files)


@pytest.fixture
def cli(project, capsys, monkeypatch):
    """Runs a command in the project's folder, in this process."""
    monkeypatch.chdir(project)

    def run(*argv, stdin=b"", role="admin"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([*argv, *(["--role", role] if role else [])])
        return Ran(status, *capsys.readouterr())

    return run
