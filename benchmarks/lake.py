"""An agent's five tries at one question on a distant lake, beside plain DuckDB: python -m benchmarks.lake"""

import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import duckdb

import shelduck
from tests.servers.seaweed import attach, seaweed
from tests.servers.slow_s3 import slow
from tests.support import plain, write

DAYS = ["2026-08-23", "2026-08-24", "2026-08-25", "2026-08-26"]
ROWS = """SELECT DATE '2026-08-23' + (i // 500000)::INTEGER AS day, sha256(i::VARCHAR) AS id, i // 4000 + 1 AS block,
          hash(i) % 10000000 / 1e4 AS amount, md5(i::VARCHAR) AS account FROM range(2000000) t(i)"""
TRIES = [
    "SELECT id, amount FROM {} LIMIT 5",
    "SELECT sum(amout) FROM {}",
    "SELECT count(*), max(amount) FROM {}",
    "SELECT median(amount) FROM {}",
    "SELECT id, amount FROM {} ORDER BY amount DESC, id LIMIT 10",
]
PLAIN = {"raw": "'s3://lake/raw/day={}/*.parquet'", "ice": "ice.s.t", "dl": "dl.t"}


def tries(run, table, day):
    rows = []
    for sql in TRIES:
        with contextlib.suppress(duckdb.BinderException, shelduck.QueryError):
            rows.append(run(sql.format(f"{table} WHERE day = '{day}'")))
    return rows[1:]


def with_duckdb(far, root, path, day):
    with attach(plain(), far) as db:
        if path == "dl":
            db.execute(f"ATTACH 'ducklake:{root}/meta.ducklake' AS dl (READ_ONLY)")
        return tries(lambda sql: db.execute(sql).fetchall(), PLAIN[path].format(day), day)


def with_shelduck(project, path, day):
    with project.session(role="analyst") as session:
        return tries(lambda sql: session.sql(sql).rows, f"{path}.t", day)


def measured(proxy, work, *arguments):
    sent, started = proxy.sent, time.perf_counter()
    rows = work(*arguments)
    return SimpleNamespace(rows=rows, seconds=time.perf_counter() - started, sent=proxy.sent - sent)


def fill(server, root):
    with attach(plain(), server) as db:
        db.execute(f"""
            CREATE TABLE t AS {ROWS}; COPY t TO 's3://lake/raw' (FORMAT parquet, PARTITION_BY day);
            ATTACH 'ducklake:{root}/meta.ducklake' AS dl (DATA_PATH 's3://lake/dl/'); CREATE SCHEMA ice.s;
            CREATE TABLE dl.t AS FROM t LIMIT 0;
            CREATE TABLE ice.s.t WITH ('location' = 's3://lake/ice') AS FROM t LIMIT 0""")
        for table in ("dl.t", "ice.s.t"):
            db.execute(f"ALTER TABLE {table} SET PARTITIONED BY (day); INSERT INTO {table} FROM t")


def main():
    os.environ.update(AWS_ACCESS_KEY_ID="testkey", AWS_SECRET_ACCESS_KEY="testsecret", AWS_EC2_METADATA_DISABLED="true")
    with (
        seaweed() as server,
        tempfile.TemporaryDirectory() as root,
        slow(server.endpoint, 0.05, 80e6) as s3,
        slow(server.catalog, 0.05) as catalog,
    ):
        fill(server, root)
        far = SimpleNamespace(endpoint=s3.url, catalog=catalog.url)
        sources = {
            "lake": {"type": "s3", "scope": "s3://lake", "endpoint": s3.url},
            "ice": {"type": "iceberg", "url": catalog.url, "warehouse": "warehouse"},
            "dl": {"type": "ducklake", "catalog": "meta.ducklake"},
        }
        paths = {"raw": {"files": "s3://lake/raw", "partition": "day"}}
        paths |= {"ice": {"table": "ice.s.t"}, "dl": {"table": "dl.main.t"}}
        policies = {"roles": {"analyst": {"tables": {"t": {"rows": "block > 0", "deny": ["account"]}}}}}
        settings = {"sources": sources, "tables": {"t": {"paths": paths}}}
        with shelduck.open(write(Path(root), {"shelduck.yaml": settings, "policies.yaml": policies})) as project:
            for path in paths:
                with_shelduck(project, path, DAYS[0])
                ratios = []
                for day in DAYS[1:]:
                    base = measured(s3, with_duckdb, far, root, path, day)
                    new, again = (measured(s3, with_shelduck, project, path, day) for _ in range(2))
                    assert base.rows == new.rows == again.rows
                    ratios.append((base.seconds / new.seconds, base.seconds / again.seconds, new.sent / base.sent))
                unread, reread, traffic = map(statistics.median, zip(*ratios, strict=True))
                print(f"{path}: {unread:.2f}x unread, {reread:.2f}x read before, {traffic:.2f}x the bytes")


if __name__ == "__main__":
    main()
