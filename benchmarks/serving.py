"""The server under 50 callers of different tenants, beside the same questions in process; then kill -9.

    python benchmarks/serving.py [--seconds 60]

Every reply is checked against its tenant's own rows. No question repeats, so the result cache gains nothing.
"""

import argparse
import asyncio
import contextlib
import datetime as dt
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import psutil

import shelduck
from shelduck.server.identity import digest
from shelduck.session.feedback import all_feedback

CALLERS, DAYS, CHANNELS = 50, 1000, ("app", "shop", "web")
FIRST = dt.date(2020, 1, 1)
TENANTS = range(1, CALLERS + 1)
SHELDUCK = [sys.executable, "-c", "import sys, shelduck.cli; sys.exit(shelduck.cli.main())"]
UNLIMITED = 10**9


def write_project(root: Path) -> None:
    """Tenant N sells N in each channel on each day, so any row of another's changes a total."""
    duckdb.sql(
        f"SELECT t AS tenant, DATE '{FIRST}' + d::INT AS day, channel, t AS amount FROM range(1, {CALLERS + 1}) a(t),"
        f" range({DAYS}) b(d), unnest({list(CHANNELS)}) c(channel) ORDER BY ALL"
    ).write_parquet(str(root / "sales.parquet"))
    keys = {f"t{n}": {"hash": digest(f"t{n}"), "role": "member", "claims": {"tenant": n}} for n in TENANTS}
    keys["owner"] = {"hash": digest("owner"), "role": "admin"}
    files = {
        "shelduck.yaml": {
            "tables": {"sales": {"files": "sales.parquet"}},
            "limits": {"hourly_statements": UNLIMITED, "hourly_engine_seconds": UNLIMITED},
            "server": {"api_keys": keys, "requests_per_minute": UNLIMITED},
        },
        "policies.yaml": {
            "roles": {
                "admin": {"tables": "all", "console": True},
                "member": {"tables": {"sales": {"rows": "tenant = $tenant"}}},
            }
        },
        "semantic/sales.yaml": {
            "tables": {"sales": {"time": "day"}},
            "dimensions": {"channel": {"table": "sales", "sql": "channel"}},
            "metrics": {"revenue": {"table": "sales", "sql": "sum(amount)"}},
        },
    }
    (root / "semantic").mkdir()
    for name, content in files.items():
        (root / name).write_text(json.dumps(content))


def question(tenant: int) -> tuple[str, list[list[Any]]]:
    """A new question, and its right rows."""
    start, end = sorted(random.sample(range(DAYS), 2))
    text = f"revenue by channel from {FIRST + dt.timedelta(start)} to {FIRST + dt.timedelta(end)}"
    return text, [[channel, tenant * (end - start + 1)] for channel in CHANNELS]


def in_process(root: Path, threads: int, seconds: float) -> tuple[float, float]:
    """Questions a second, and milliseconds of CPU for each."""
    with shelduck.open(root) as project, ThreadPoolExecutor(threads) as pool:
        sessions = [(n, project.session("member", {"tenant": n}, budgeted=True)) for n in TENANTS]
        for tenant, session in sessions:
            session.ask(question(tenant)[0])
        cpu, end = time.process_time(), time.monotonic() + seconds

        def ask(share: int) -> int:
            for count, (tenant, session) in enumerate(itertools.cycle(sessions[share::threads])):
                if time.monotonic() > end:
                    return count
                text, rows = question(tenant)
                assert sorted(map(list, session.ask(text).result.rows)) == rows
            raise AssertionError

        count = sum(pool.map(ask, range(threads)))
        return count / seconds, (time.process_time() - cpu) * 1e3 / count


@contextlib.contextmanager
def served(root: Path) -> Iterator[tuple[list[psutil.Process], int]]:
    """The server's processes, and its port."""
    with subprocess.Popen([*SHELDUCK, "serve", "-p", root, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stderr.readline())[1])
            asyncio.run(load(port, 3))
            yield [psutil.Process(server.pid), *psutil.Process(server.pid).children()], port
        finally:
            server.terminate()


@contextlib.asynccontextmanager
async def connected(port: int, key: str) -> Any:
    """A bare HTTP client, since it shares the machine with the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(path: str, sent: object) -> Any:
        data = json.dumps(sent)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(data)}"
        writer.write(f"{head}\r\n\r\n{data}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        reply = json.loads(await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1])))
        assert head.startswith("HTTP/1.1 200"), reply
        return reply

    with contextlib.closing(writer):
        yield post


async def load(port: int, seconds: float) -> list[float]:
    """Each question's time."""
    end, times = time.monotonic() + seconds, []

    async def caller(tenant: int) -> None:
        async with connected(port, f"t{tenant}") as post:
            while (started := time.monotonic()) < end:
                text, rows = question(tenant)
                assert sorted((await post("/api/ask", {"question": text}))["rows"]) == rows
                times.append(time.monotonic() - started)

    await asyncio.gather(*map(caller, TENANTS))
    return times


async def write_until_killed(port: int, processes: list[psutil.Process]) -> tuple[list[str], list[str]]:
    """The votes and synonyms that were acknowledged."""
    votes, words = [], []

    async def voter(tenant: int) -> None:
        async with connected(port, f"t{tenant}") as post:
            while True:
                answer = await post("/api/ask", {"question": question(tenant)[0]})
                votes.append((await post("/api/feedback", {"id": answer["id"], "up": True}))["id"])

    async def editor() -> None:
        async with connected(port, "owner") as post:
            while len(words) < 3:
                word = "".join(random.choices("bcdfghjklmnpqrtvwxz", k=12))
                await post("/api/console/synonyms", {"word": word, "name": "revenue"})
                words.append(word)
        for process in reversed(processes):
            process.kill()

    voters = asyncio.gather(*map(voter, TENANTS), return_exceptions=True)
    await editor()
    await voters
    return votes, words


def http(root: Path, seconds: float) -> tuple[float, float]:
    """The questions answered each second over HTTP, and in the process."""
    rate, cpu = max(in_process(root, threads, seconds / 6) for threads in {1, os.cpu_count() or 1})
    print(f"in process: {rate:.0f} questions/s, {cpu:.2f} ms of CPU each")
    with served(root) as (processes, port):
        times, megabytes, spent = [], [], -sum(sum(one.cpu_times()[:2]) for one in processes)
        started = time.monotonic()
        for _ in range(6):
            times += asyncio.run(load(port, seconds / 6))
            megabytes.append(round(sum(one.memory_info().rss for one in processes) / 1e6))
        ours = len(times) / (time.monotonic() - started)
        spent += sum(sum(one.cpu_times()[:2]) for one in processes)
        print(f"HTTP: {ours:.0f} questions/s ({ours / rate:.0%}), {spent * 1e3 / len(times):.2f} ms of CPU each")
        print(f"  {len(times):,} replies, all right; p99 {statistics.quantiles(times, n=100)[98] * 1e3:.0f} ms")
        print(f"  memory over the run: {megabytes} MB")
        votes, words = asyncio.run(write_until_killed(port, processes))
    with shelduck.open(root) as project:
        lost = set(votes) - {vote.id for vote in all_feedback(project.store)}
        lost |= set(words) - set(project.config.semantic.metrics["revenue"].synonyms)
    print(f"kill -9: {len(lost)} lost of {len(votes)} votes and {len(words)} edits")
    assert not lost
    return ours, rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        http(Path(folder), parser.parse_args().seconds)


if __name__ == "__main__":
    main()
