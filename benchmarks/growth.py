"""How time and memory grow when one thing is ten times its usual size: python benchmarks/growth.py

Each figure is a whole `shelduck` process, the best of three after one that compiles the project.
"""

import datetime as dt
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

USUAL = {"rows": 1_000_000, "tables": 100, "metrics": 200, "values": 10_000, "partitions": 600, "turns": 100}
SMALL = {"rows": 1_000, "tables": 10, "metrics": 20, "values": 10, "partitions": 0, "turns": 1}
CASES = [(name, {name: size}, {name: size * 10}) for name, size in USUAL.items()]
CASES += [("tables and metrics", {}, {"tables": 1_000, "metrics": 2_000})]


def project(root, rows, tables, metrics, values, partitions, turns):
    rows, first = max(rows, values), dt.date(2000, 1, 1)
    duckdb.execute(
        f"copy (select i % 97 as amount, 'shop' || i % {values} as shop, date '{first}' as day from range({rows}) t(i))"
        f" to '{root}/t.parquet'"
    )
    declared = {f"t{n}": {"files": "t.parquet"} for n in range(tables)}
    for n in range(partitions):
        (folder := root / "days" / f"day={first + dt.timedelta(n)}").mkdir(parents=True)
        os.link(root / "t.parquet", folder / "t.parquet")
        declared["t0"] = {"files": "days/*/*.parquet", "partition": "day"}
    model = {
        "tables": {name: {"time": "day"} for name in declared},
        "dimensions": {"shop": {"table": "t0", "sql": "shop"}},
        "metrics": {f"takings{n}": {"table": f"t{n % tables}", "sql": f"sum(amount + {n})"} for n in range(metrics)},
    }
    (root / "semantic").mkdir()
    (root / "semantic" / "model.yaml").write_text(yaml.safe_dump(model))
    (root / "shelduck.yaml").write_text(yaml.safe_dump({"tables": declared}))
    grants = {name: {"rows": "amount > 0"} for name in declared}
    (root / "policies.yaml").write_text(yaml.safe_dump({"default_role": "r", "roles": {"r": {"tables": grants}}}))
    wording = "takings0 on {}" if partitions else "takings0 for shop7 since {}"
    return "\n".join(wording.format(first - dt.timedelta(n)) for n in range(turns))


def measure(sizes):
    with tempfile.TemporaryDirectory() as folder:
        questions, runs = project(Path(folder), **SMALL | sizes), []
        time.sleep(0.1)
        for _ in range(4):
            started = time.perf_counter()
            command = [sys.executable, "-m", "shelduck", "chat" if "turns" in sizes else "ask", "-p", folder]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, **quiet
            )
            process.stdin.write(questions.encode())
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, sizes
            runs.append((time.perf_counter() - started, usage.ru_maxrss))
        return [min(column) for column in zip(*runs[1:], strict=True)]


if __name__ == "__main__":
    for name, small, large in CASES:
        seconds, memory = (after / before for before, after in zip(measure(small), measure(large), strict=True))
        print(f"{name}: {small or 'small'} → {large}: {seconds:.2f}x the time, {memory:.2f}x the memory")
