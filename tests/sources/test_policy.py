"""The policy suite over files and databases."""

import openpyxl
import pytest

from shelduck.sql.text import literal
from tests.policy_suite import TABLES, check_policies


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl", "xlsx"])
def test_files(tmp_path, ending):
    def declare(db):
        for name in TABLES:
            if ending == "xlsx":
                book, rows = openpyxl.Workbook(), db.sql(f"FROM {name}")
                for row in (rows.columns, *rows.fetchall()):
                    book.active.append(row)
                book.save(tmp_path / f"{name}.xlsx")
            else:
                db.execute(f"COPY {name} TO '{tmp_path}/{name}.{ending}'")
        return {"tables": {name: {"files": f"{name}.{ending}", "tidy": False} for name in TABLES}}

    check_policies(tmp_path, declare)


def test_duckdb(tmp_path):
    def declare(db):
        db.execute(f"ATTACH '{tmp_path}/data.duckdb' AS file; COPY FROM DATABASE memory TO file; DETACH file")
        return {"sources": {"db": {"type": "duckdb", "path": "data.duckdb", "mount": "main"}}}

    check_policies(tmp_path, declare)


@pytest.mark.parametrize("database", ["postgres", "mysql", "sqlite"], indirect=True)
def test_databases(tmp_path, database):
    """Each with a collation that disagrees with DuckDB."""
    text = {
        "postgres": 'TEXT COLLATE "en-x-icu"',
        "mysql": "VARCHAR(50) COLLATE utf8mb4_general_ci",
        "sqlite": "TEXT COLLATE NOCASE",
    }[database.kind]

    def declare(db):
        for name in TABLES:
            columns = [
                f"{row[0]} {text if row[1] == 'VARCHAR' else row[1]}" for row in db.sql(f"DESCRIBE {name}").fetchall()
            ]
            rows = db.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {name}").fetchall()
            values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
            database.run(f"CREATE TABLE {name} ({', '.join(columns)})", f"INSERT INTO {name} VALUES {values}")
        return {"sources": {"db": database.source}, "tables": {name: {"table": f"db.{name}"} for name in TABLES}}

    check_policies(tmp_path, declare)
