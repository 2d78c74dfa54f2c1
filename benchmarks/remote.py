"""An agent's five tries at one question, in-process beside a remote engine on the same files.

    python -m benchmarks.remote
    python -m benchmarks.remote --project DIR --table btc --path athena --days 2026-08-23 2026-08-24

The first starts a Trino. The second takes a project whose table has a local default path and one on Athena or Trino,
with the columns of the public Bitcoin transactions. The first day warms both sides; each other day is read once.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import shelduck

GOAL = 4
DAYS = [f"2026-08-{day}" for day in range(21, 27)]
TRIES = (
    "SELECT txid, fee, output_value FROM {} LIMIT 5",
    "SELECT sum(total_fee) FROM {}",  # no such column
    "SELECT count(*), sum(fee) FROM {}",
    "SELECT approx_quantile(fee, 0.5), approx_quantile(fee, 0.99) FROM {}",
    "SELECT txid, fee FROM {} ORDER BY fee DESC, txid LIMIT 10",
)


@contextlib.contextmanager
def own_project(rows):
    from tests.servers.trino import trino
    from tests.support import plain, write

    with tempfile.TemporaryDirectory() as folder, trino() as server:
        db = plain().execute(f"""CREATE TABLE btc AS
            SELECT md5(n || day) AS txid, hash(n, day) % 1000003 / 1e8 AS fee, hash(n) % 99991 / 1e3 AS output_value,
                day::DATE AS date
            FROM unnest({DAYS}) d(day), range({rows}) r(n)""")
        settings = server.share(db, Path(folder, "data"), {"btc": "date"})
        yield write(Path(folder), {"shelduck.yaml": settings})


def question(project, role, table, day):
    """The seconds taken, where it ran, and the answers that are exact."""
    started, results = time.perf_counter(), []
    with project.session(role=role) as session:
        for sql in TRIES:
            try:
                results.append(session.sql(sql.format(f"{table} WHERE date = '{day}'")))
            except shelduck.QueryError:
                if "total_fee" not in sql:
                    raise
    seconds = time.perf_counter() - started
    count, total = results[1].rows[0]
    return seconds, {result.provenance.engine for result in results}, (count, f"{total:.8g}", results[3].rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--project")
    parser.add_argument("--role")
    parser.add_argument("--table", default="btc")
    parser.add_argument("--path", default="lake", help="the table's path on the remote engine")
    parser.add_argument("--days", nargs="+", default=DAYS)
    parser.add_argument("--rows", type=int, default=600_000, help="in each generated day")
    options = parser.parse_args()
    if len(options.days) < 2:
        parser.error("give two days or more")
    root = contextlib.nullcontext(options.project) if options.project else own_project(options.rows)
    samples = []
    with root as folder, shelduck.open(folder) as project:
        for day in options.days:
            names = (options.table, f"{options.path}.{options.table}")
            here, there = (question(project, options.role, name, day) for name in names)
            if here[1] != {"duckdb"} or any("duckdb" in engine for engine in there[1]) or here[2] != there[2]:
                sys.exit(f"On {day} the engines or the answers are not as expected: {here[1:]}, {there[1:]}")
            samples.append((there[0] / here[0], here[0], there[0]))
    ratio, local, remote = map(statistics.median, zip(*samples[1:], strict=True))
    print(f"five steps: {ratio:.1f}x (goal {GOAL}); in-process {local:.2f} s, {min(there[1])} {remote:.2f} s")
    return ratio < GOAL


if __name__ == "__main__":
    sys.exit(main())
