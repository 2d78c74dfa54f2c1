"""A small project with tenants, and `shelduck serve` running on it."""

import contextlib
import re
import sys
import time
from pathlib import Path

import httpx
import psutil

from shelduck.server.identity import digest
from tests.servers import running
from tests.support import write

SLOW = "select sum(hash(a.range * b.range)) from range(1000000) a, range(1000000) b"
SHELDUCK = [sys.executable, "-c", "import sys, shelduck.cli; sys.exit(shelduck.cli.main())"]
POLICIES = {
    "roles": {
        "admin": {"tables": "all", "console": True},
        "member": {"tables": {"sales": {"rows": "tenant = $tenant", "deny": ["cost"]}}},
    }
}
TOTALS = {"acme": 30, "zeta": 700}


def project(root: Path, server: dict | None = None, **settings) -> Path:
    rows = "('acme', 'web', 10, 1), ('acme', 'shop', 20, 2), ('zeta', 'web', 300, 3), ('zeta', 'shop', 400, 4)"
    tables = {name: {"files": f"{name}.parquet"} for name in ("sales", "payroll")}
    semantic = {
        "dimensions": {"channel": {"table": "sales", "sql": "channel"}},
        "metrics": {
            "revenue": {"table": "sales", "sql": "sum(amount)"},
            "spending": {"table": "sales", "sql": "sum(cost)"},
        },
    }
    files = {
        "shelduck.yaml": {"tables": tables, "server": {"workers": 1} | (server or {}), **settings},
        "policies.yaml": POLICIES,
        "semantic/sales.yaml": semantic,
        "sales.parquet": f"from (values {rows}) t(tenant, channel, amount, cost)",
        "payroll.parquet": "select 1 as salary",
    }
    return write(root, files)


def keys(**tenants: str | None) -> dict:
    """`server.api_keys` for these names, whose key is their name. One with no tenant is an admin."""
    return {
        name: {"hash": digest(name)}
        | ({"role": "member", "claims": {"tenant": tenant}} if tenant else {"role": "admin"})
        for name, tenant in tenants.items()
    }


class Client(httpx.Client):
    def ask(self, question: str, **more) -> dict:
        return self.post("/api/ask", json={"question": question, **more}).json()

    def sql(self, sql: str, **more) -> dict:
        return self.post("/api/sql", json={"sql": sql, **more}).json()

    def gauge(self, name: str) -> float:
        return float(re.search(rf"^{re.escape(name)} (\S+)", self.get("/metrics").text, re.M)[1])


class Server:
    def __init__(self, root: Path, process, log: Path, clients: contextlib.ExitStack) -> None:
        self.root, self.process, self.log, self._clients = root, process, log, clients
        self.printed = re.search(r"http://\S+", log.read_text())[0]
        self.url, _, self.token = self.printed.partition("/?token=")
        self.url = self.url.rstrip("/")

    def client(self, token: str | None = None, **headers: str) -> Client:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return self._clients.enter_context(Client(base_url=self.url, headers=headers, timeout=60, verify=False))

    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()


@contextlib.contextmanager
def serve(root: Path, **options):
    log = root.parent / f"{root.name}-{time.monotonic_ns()}.log"

    def ready():
        httpx.get(re.search(r"http://[^/\s]+", log.read_text())[0] + "/health", timeout=30).raise_for_status()

    command = [*SHELDUCK, "serve", "-p", root, "--port", 0]
    with running(command, log, ready, **options) as process, contextlib.ExitStack() as clients:
        yield Server(root, process, log, clients)


def eventually(test, seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not test():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
