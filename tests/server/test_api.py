import csv
import io
import json
import subprocess
import sys

import httpx
import openpyxl
import pyarrow.parquet
import pytest

import shelduck
from shelduck.session.feedback import all_feedback
from shelduck.store import AuditFilter
from tests.server.serving import SLOW, TOTALS, eventually


@pytest.fixture
def ann(team):
    return team.client("ann")


@pytest.mark.parametrize(("key", "tenant"), [("ann", "acme"), ("zed", "zeta")])
def test_every_path_obeys_the_callers_policy(team, key, tenant):
    client = team.client(key)
    metric = client.post("/api/metric", json={"metrics": ["revenue"]}).json()
    replies = [client.ask("revenue"), client.sql("select sum(amount) as revenue from sales"), metric]
    assert [reply["source"] for reply in replies] == ["metric", "sql", "metric"]
    for reply in replies:
        assert (reply["columns"], reply["rows"], reply["row_count"]) == (["revenue"], [[TOTALS[tenant]]], 1)
        assert reply["governed"] is True


def test_metric_options(ann):
    for filters in (
        {"channel": "web"},
        [["channel", "=", "web"]],
        [{"dimension": "channel", "operator": "in", "values": ["web"]}],
    ):
        sent = {"metrics": "revenue", "by": "channel", "filters": filters}
        assert ann.post("/api/metric", json=sent).json()["rows"] == [["web", 10]]


@pytest.mark.parametrize(
    ("path", "content", "status", "code"),
    [
        ("sql", '{"sql": "select cost from sales"}', 400, "QueryError"),
        ("sql", '{"sql": "delete from sales"}', 403, "Refused"),
        ("sql", '{"sql": 1}', 400, "BadRequest"),
        ("sql", '{"sql": "\\ud800"}', 400, "BadRequest"),
        ("sql", b"\xff", 400, "BadRequest"),
        ("metric", '{"metrics": "revenue", "filters": ' + "[" * 50_000, 400, "BadRequest"),
        ("ask", '{"question": "revenue", "role": "admin"}', 400, "BadRequest"),
        ("ask", '{"question": "spending"}', 422, "Unanswered"),
        ("ask", " " * 2_000_001, 413, "TooLarge"),
        ("nothing", "{}", 404, "NotFound"),
    ],
    ids=range(10),
)
def test_errors_are_json_with_a_code(ann, path, content, status, code):
    reply = ann.post(f"/api/{path}", content=content)
    assert (reply.status_code, reply.json()["code"]) == (status, code)


def test_a_wrong_method_and_a_missing_body_are_named(ann):
    assert "takes POST, not GET" in ann.get("/api/ask").json()["message"]
    assert "no body" in ann.post("/api/ask").json()["message"]


def test_a_body_with_no_length_is_limited_too(ann):
    assert ann.post("/api/ask", content=iter([b" " * 1_100_000] * 2)).json()["code"] == "TooLarge"


def test_steps_are_streamed(ann):
    def events(question):
        blocks = ann.post("/api/ask/stream", json={"question": question}).text.strip().split("\n\n")
        return [(b.split("\n")[0][7:], json.loads(b.split("\n")[1][6:])) for b in blocks]

    *steps, (name, answer) = events("revenue")
    assert [(name, step["kind"]) for name, step in steps] == [("step", "match"), ("step", "sql")]
    assert (name, answer["rows"]) == ("answer", [[30]])
    assert [(name, data["code"]) for name, data in events("x" * 5000)] == [("error", "Refused")]


def test_explain(ann):
    plan = ann.post("/api/explain", json={"question": "revenue"}).json()["plan"]
    assert [(read["table"], read["policy"]) for read in plan["tables"]] == [("sales", ["rows filtered"])]


@pytest.mark.parametrize("count", [2_000, 60_000])
def test_paging_sorts_the_whole_result(ann, count):
    reply = ann.sql(f"select nullif(range, 5) as n, {{'a': range}} as s from range({count})")
    assert (len(reply["rows"]), reply["row_count"], reply["truncated"]) == (1000, count, True)

    def page(**asked):
        return [row[0] for row in ann.get(f"/api/results/{reply['id']}", params=asked).json()["rows"]]

    assert page(offset=1500, limit=2) == [1500, 1501]
    assert page(sort=0, descending=True, limit=2) == [count - 1, count - 2]
    assert page(sort=0, offset=count - 2) == [count - 1, None]
    assert page(sort=1, limit=1) == [0]


def test_exports_keep_formulas_as_text(ann):
    sql = """select '=1+1' as "=x", '<r><t>a</t></r>' as markup, 12345678901234567890 as big, date '2026-01-02' as d"""
    id = ann.sql(sql)["id"]

    def export(format):
        return io.BytesIO(ann.get(f"/api/results/{id}/export", params={"format": format}).content)

    assert [row[0] for row in csv.reader(io.TextIOWrapper(export("csv")))] == ["'=x", "'=1+1"]
    assert pyarrow.parquet.read_table(export("parquet"))["=x"].to_pylist() == ["=1+1"]
    head, row = openpyxl.load_workbook(export("xlsx")).active.rows
    assert [(cell.value, cell.data_type) for cell in (head[0], *row[:3])] == [
        (text, "s") for text in ("=x", "=1+1", "<r><t>a</t></r>", "12345678901234567890")
    ]
    assert row[3].value.isoformat() == "2026-01-02T00:00:00"


def test_chart(ann):
    id = ann.sql("select '<script>' || channel as channel, amount from sales")["id"]
    reply = ann.get(f"/api/results/{id}/chart")
    assert reply.text.startswith("<svg") and "&lt;script&gt;web" in reply.text and "<script" not in reply.text
    assert "sandbox" in reply.headers["content-security-policy"]


def test_nothing_of_one_caller_reaches_another(team, ann):
    id = ann.ask("revenue by channel", conversation="private")["id"]
    handle = ann.sql("from sales", handle=True)["handle"]
    ann.sql("create or replace temp table mine as from sales")
    assert ann.sql(f"from {handle}")["row_count"] == ann.sql("from mine")["row_count"] == 2
    for other in (team.client("amy"), team.client("root")):
        for path in (f"results/{id}", f"results/{id}/export", f"results/{id}/chart", "conversations/private"):
            assert other.get(f"/api/{path}").status_code == 404
        assert other.delete("/api/conversations/private").status_code == 404
        assert other.post("/api/feedback", json={"id": id, "up": True}).status_code == 404
        assert "code" in other.sql(f"from {handle}") and "code" in other.sql("from mine")
        assert "private" not in other.get("/api/conversations").text


def test_only_a_conversation_has_follow_ups(ann):
    ann.ask("revenue", conversation="talk")
    assert sorted(ann.ask("by channel", conversation="talk")["rows"]) == [["shop", 20], ["web", 10]]
    ann.ask("revenue")
    assert ann.ask("by channel")["code"] == "Unanswered"
    assert ann.get("/api/conversations").json()[0]["title"] == "revenue"
    id = ann.get("/api/conversations/talk").json()["turns"][0]["id"]
    assert ann.delete("/api/conversations/talk").status_code == 204
    assert ann.get("/api/conversations/talk").status_code == ann.get(f"/api/results/{id}").status_code == 404
    assert ann.ask("by channel", conversation="talk")["code"] == "Unanswered"


def test_the_catalog_is_the_roles(ann):
    catalog = ann.get("/api/catalog").json()
    assert {t["name"]: [c["name"] for c in t["columns"]] for t in catalog["tables"]} == {
        "sales": ["tenant", "channel", "amount"]
    }
    assert [metric["name"] for metric in catalog["metrics"]] == ["revenue"]
    assert all("rows" in ann.ask(question) for question in ann.get("/api/suggestions").json())
    assert ann.get("/api/completions?prefix=rev").json()[0].startswith("revenue")
    assert ann.get("/api/completions?prefix=spend").json() == []


def test_feedback_and_erasure(team, ann):
    leaver = team.client("leaver")
    answer = leaver.ask("revenue", conversation="last")
    assert leaver.post("/api/feedback", json={"id": answer["id"], "up": False, "correction": "net"}).is_success
    with shelduck.open(team.root) as project:
        votes = [(v.user, v.sql, v.correction) for v in all_feedback(project.store) if v.user == "key:leaver"]
        assert votes == [("key:leaver", answer["sql"], "net")]
        assert ann.delete("/api/users/key:leaver").status_code == 403
        assert team.client("root").delete("/api/users/key:leaver").json()["erased"] >= 4
        assert not [vote for vote in all_feedback(project.store) if vote.user == "key:leaver"]
        assert not list(project.store.audit(AuditFilter(user="key:leaver")))
    assert leaver.get("/api/conversations").json() == []
    assert leaver.get(f"/api/results/{answer['id']}").status_code == 404


def test_a_client_that_leaves_stops_its_statement(team, ann):
    with pytest.raises(httpx.ReadTimeout):
        ann.post("/api/sql", json={"sql": SLOW}, timeout=1)
    with shelduck.open(team.root) as project:
        eventually(lambda: [r.error for r in project.store.audit(AuditFilter(text=SLOW))] == ["Interrupted."])
    assert ann.sql("select 1")["rows"] == [[1]]


def test_metrics_name_no_caller(team, ann):
    ann.get(f"/api/results/{ann.ask('revenue', conversation='hush')['id']}")
    ann.get("/hush")
    reply = team.client().get("/metrics")
    assert 'shelduck_answers_total{source="metric"}' in reply.text and "/api/results/{id}" in reply.text
    assert not [word for word in ("hush", "acme", "key:", "member", "revenue") if word in reply.text]
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_schemathesis_finds_no_fault(team, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{team.url}/openapi.json", "--checks", checks]
    command += ["-H", "Authorization: Bearer fuzzer", "--max-examples", "15", "--generation-deterministic"]
    command += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Test cases" in done.stdout, done.stdout[-6000:] + done.stderr
    assert "Traceback" not in team.log.read_text()
