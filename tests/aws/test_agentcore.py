"""The AgentCore app, run as the runtime runs it and called over HTTP."""

import asyncio
import contextlib
import json
import subprocess
import sys
import uuid

import httpx
import msgspec
import pytest
from starlette.testclient import TestClient

import shelduck
from shelduck.agentcore.callers import SESSION_HEADER, USER_HEADER
from shelduck.agentcore.runtime import http_app
from tests.servers import free_port, running
from tests.servers.oidc import oidc
from tests.support import write

ROWS = "from (values ('east', 10, 'a'), ('west', 20, 'b')) v(region, amount, card)"
FILES = {
    "a.parquet": ROWS,
    "b.parquet": ROWS,
    "policies.yaml": """
        roles:
          admin: {tables: all}
          analyst: {tables: {sales: {rows: region = 'east', deny: [card]}}}
    """,
    "semantic/a.yaml": "metrics: {takings: {table: sales, sql: sum(amount)}}",
    "verify.yaml": """
        question: takings
        table: sales
        sql: select count(*), sum(amount) from {table}
        callers: [{role: admin}, {role: analyst}]
    """,
}
TABLES = {"sales": {"paths": {"first": {"files": "a.parquet"}, "second": {"files": "b.parquet"}}}}


@contextlib.contextmanager
def runtime(root, protocol="http", **settings):
    write(root, {**FILES, "shelduck.yaml": {"tables": TABLES, **settings}})
    port = free_port()
    command = [sys.executable, "-m", "shelduck", "agentcore", "serve", "-p", root, "--port", port]
    with (
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
        running([*command, "--protocol", protocol], root / "log", lambda: client.get("/ping")),
    ):
        client.root = root
        yield client


@pytest.fixture(scope="module")
def provider():
    with oidc() as provider:
        yield provider


@pytest.fixture(scope="module")
def trusting(tmp_path_factory, provider):
    trust = {"trust_user_id_header": True, "trust_payload_identity": True}
    server = {"oidc": provider.settings(), "role_from": "role"}
    with runtime(tmp_path_factory.mktemp("trusting"), agentcore=trust, server=server) as client:
        yield client


def invoke(client, payload, user=None, token=None, session=None):
    headers = {
        SESSION_HEADER: session or str(uuid.uuid4()),
        USER_HEADER: user,
        "Authorization": token and f"Bearer {token}",
    }
    return client.post("/invocations", json=payload, headers={k: v for k, v in headers.items() if v})


def test_an_answer_in_parts_keeps_every_table(tmp_path, monkeypatch):
    def in_parts(session, *arguments):
        return msgspec.structs.replace(ask(session, *arguments), earlier_results=(session.sql("from range(3)"),))

    ask = shelduck.Session.ask
    monkeypatch.setattr(shelduck.Session, "ask", in_parts)
    write(tmp_path, {**FILES, "shelduck.yaml": {"tables": TABLES, "agentcore": {"trust_user_id_header": True}}})
    with shelduck.open(tmp_path) as project:
        reply = invoke(TestClient(http_app(project)), {"prompt": "takings", "rows": 2}, user="t:admin").json()
    (earlier,) = reply["earlier_results"]
    assert (reply["rows"], earlier["rows"], earlier["handle"]) == ([[30]], [[0], [1]], "_r_1")


def test_identity_in_order_of_trust(trusting, provider):
    payload = {"prompt": "takings", "identity": {"tenant": "t", "role": "admin"}}
    token = provider.token("u1", role="analyst")
    replies = [invoke(trusting, payload, *more).json() for more in (["t:admin", token], ["t:analyst"], [])]
    assert [(r["principal"]["via"], r["principal"]["role"], r["rows"]) for r in replies] == [
        ("jwt", "analyst", [[10]]),
        ("header", "analyst", [[10]]),
        ("payload", "admin", [[30]]),
    ]
    assert invoke(trusting, payload, "t:admin", token[:-4] + "AAAA").status_code == 401
    assert invoke(trusting, {"prompt": "takings"}).status_code == 401
    assert trusting.get("/ping").json() == {"status": "Healthy"}


def test_an_asserted_identity_counts_only_where_configured(tmp_path):
    with runtime(tmp_path) as client:
        assert invoke(client, {"prompt": "takings"}, "t:admin").status_code == 401
        write(tmp_path, {"policies.yaml": FILES["policies.yaml"].rstrip() + "\n        default_role: analyst"})
        reply = invoke(client, {"prompt": "takings"}, "t:admin").json()
        assert (reply["principal"]["via"], reply["rows"]) == ("default", [[10]])
        assert invoke(client, {"prompt": "takings", "identity": {"role": "admin"}}).status_code == 401
        assert not list((tmp_path / ".shelduck").glob("engine-*"))


def test_a_session_belongs_to_its_first_caller(trusting):
    session = str(uuid.uuid4())
    invoke(trusting, {"sql": "create temp table mine as from sales"}, "t:admin", session=session)
    assert invoke(trusting, {"sql": "from mine"}, "t:admin", session=session).json()["row_count"] == 2
    for other in ("t:analyst", "u:admin"):
        assert invoke(trusting, {"sql": "from mine"}, other, session=session).json()["error"]["code"] == "Refused"


def test_a_stream_ends_in_an_answer_or_an_error(trusting):
    def events(prompt):
        text = invoke(trusting, {"prompt": prompt, "stream": True}, "t:admin").text
        return [json.loads(line.removeprefix("data: ")) for line in text.split("\n\n") if line]

    *steps, answer = events("takings")
    assert ({step["type"] for step in steps}, answer["type"], answer["rows"]) == ({"step"}, "answer", [[30]])
    assert events("wombats")[-1]["error"]["words"] == ["wombats"]


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"prompt": 1}', b'{"prompt": "a", "sql": "b"}', b" " * 2_100_000], ids=len
)
def test_a_bad_payload_names_its_fault(trusting, body):
    reply = trusting.post("/invocations", content=body)
    assert (reply.status_code, reply.json()["error"]["code"]) in {(400, "BadRequest"), (413, "TooLarge")}


def test_verify_passes_and_then_finds_a_path_that_differs(trusting):
    def verify():
        command = [sys.executable, "-m", "shelduck", "agentcore", "verify", "-p", trusting.root, str(trusting.base_url)]
        return subprocess.run(command, capture_output=True, text=True)

    passed = verify()
    assert (passed.returncode, passed.stdout.count(" ok")) == (0, 8), passed.stdout + passed.stderr
    write(trusting.root, {"b.parquet": ROWS.replace("10", "11")})
    failed = verify()
    assert (failed.returncode, failed.stdout.count("gave other rows")) == (1, 2)


def test_the_mcp_protocol_takes_the_platforms_session_id(tmp_path):
    with runtime(tmp_path, "mcp", agentcore={"trust_user_id_header": True}) as client:

        async def call(user):
            import httpx2
            from mcp import ClientSession
            from mcp.client.streamable_http import streamable_http_client

            async with (
                httpx2.AsyncClient(headers={USER_HEADER: user, "Mcp-Session-Id": "s" * 33}) as http,
                streamable_http_client(f"{client.base_url}/mcp", http_client=http) as streams,
                ClientSession(*streams[:2]) as session,
            ):
                await session.initialize()
                return (await session.call_tool("ask", {"question": "takings"})).structured_content

        assert asyncio.run(call("t:analyst"))["rows"] == [[10]]
        stranger = client.post("/mcp", json={}, headers={USER_HEADER: "t:admin", "Mcp-Session-Id": "s" * 33})
        assert stranger.status_code == 403
