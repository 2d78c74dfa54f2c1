"""The defog questions (Defog, Inc., Apache-2.0) as Shelduck projects.

The folder holds questions.jsonl, descriptions.json and db/DATABASE/TABLE.parquet.

Run as a program, it gives each database to `shelduck init --yes` and asks every question, with no model and no edits:

    python benchmarks/defog.py DATA
"""

import argparse
import datetime as dt
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

import duckdb
import yaml

import shelduck


def questions(data: Path, file: str = "questions.jsonl") -> list[dict]:
    return [json.loads(line) for line in (data / file).read_text(encoding="utf-8").splitlines()]


def wording(case: dict) -> str:
    return f"{case['question']} {case.get('instructions', '')}".strip()


def files(data: Path, database: str) -> dict[str, Path]:
    return {file.stem: file.resolve() for file in sorted((data / "db" / database).glob("*.parquet"))}


def write_project(data: Path, target: Path, databases: list[str], model: dict | None = None) -> dict:
    """Only what the data set gives: column descriptions and glossaries, and no keys or references.

    Returns the project's name for each (database, table). A name that two databases share gets a prefix.
    """
    described = json.loads((data / "descriptions.json").read_text(encoding="utf-8"))
    every = [table for database in databases for table in files(data, database)]
    names, tables, models, rules = {}, {}, {}, {}
    for database in databases:
        columns = {table.lower(): about for table, about in described[database]["columns"].items()}
        for table, file in files(data, database).items():
            name = names[database, table] = f"{database}_{table}" if every.count(table) > 1 else table
            tables[name] = {"files": str(file)}
            models[name] = {"columns": {column: text or "" for column, text in columns.get(table, {}).items()}}
        if glossary := described[database]["glossary"].strip():
            rules[database] = {"text": glossary, "tables": [names[database, t] for t in files(data, database)]}
    (target / "semantic").mkdir(parents=True, exist_ok=True)
    (target / "shelduck.yaml").write_text(yaml.safe_dump({"tables": tables, **({"model": model} if model else {})}))
    (target / "semantic" / "defog.yaml").write_text(yaml.safe_dump({"tables": models, "rules": rules}))
    return names


def _cell(value: object) -> object:
    if isinstance(value, int | float | Decimal):
        return float(f"{float(value):.6g}")
    return value.date() if isinstance(value, dt.datetime) and value.time() == dt.time() else value


def holds(rows: list[tuple], gold: list[tuple]) -> bool:
    """Whether some of the answer's columns are the gold rows, in any order."""
    if not rows or len(rows) != len(gold):
        return rows == gold
    wanted = Counter(tuple(map(_cell, row)) for row in gold)
    choices = itertools.permutations(range(len(rows[0])), len(gold[0]))
    return any(Counter(tuple(_cell(row[at]) for at in chosen) for row in rows) == wanted for chosen in choices)


def init(data: Path, database: str, folder: str) -> None:
    command = [sys.executable, "-m", "shelduck", "init", data / "db" / database, "-p", folder, "--yes"]
    subprocess.run(command, check=True, capture_output=True)


def run_database(data: Path, database: str, cases: list[dict], folder: str) -> Counter:
    started, tally, db = time.perf_counter(), Counter(), duckdb.connect()
    init(data, database, folder)
    print(f"{database}: init took {time.perf_counter() - started:.1f} s")
    for table, file in files(data, database).items():
        db.read_parquet(str(file)).create_view(table)
    with shelduck.open(folder) as project:
        for case in cases:
            kind = "answerable" if case.get("sql") else "unanswerable"
            with project.session(now="2025-01-15 12:00") as session:
                try:
                    answer = session.ask(case["question"])
                except shelduck.Unanswered:
                    tally[f"{kind}, declined"] += 1
                    continue
            golds = [db.execute(sql).fetchall() for sql in (case.get("sql"), *case.get("also_correct", ())) if sql]
            same = any(holds(answer.result.rows, gold) for gold in golds)
            tally[f"{kind}, {'same as' if same else 'differs from'} gold"] += 1
            if not same:
                print(f"  {case['id']}: {wording(case)}\n    gold: {case.get('sql')}\n    {golds[:1]}")
                print(f"    ours: {' '.join(answer.result.sql.split())}\n    {answer.result.rows}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, tally = parser.parse_args().data, Counter()
    cases = questions(data) + questions(data, "unanswerable.jsonl")
    for database in sorted({case["database"] for case in cases}):
        with tempfile.TemporaryDirectory() as folder:
            tally += run_database(data, database, [case for case in cases if case["database"] == database], folder)
    print(*(f"{count:4} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
