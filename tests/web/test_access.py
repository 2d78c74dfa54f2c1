"""What the server refuses, whatever a page shows; and the translations."""

import re
from pathlib import Path

import pytest
import yaml

from shelduck.server import web
from shelduck.server.web.console import api, pages, sources

ROUTES = [
    (method, route.path.replace("{section}", "metrics").replace("{id}", "0"))
    for router in (api.router, pages.router, sources.router)
    for route in router.routes
    for method in route.methods
]
NO_DATA = {"/console", "/console/erase", "/console/usage", "/console/audit", "/api/console/usage", "/api/console/audit"}


def admitted(client, query=None):
    statuses = {path: client.request(method, path, params=query, json={}).status_code for method, path in ROUTES}
    return {path for path, status in statuses.items() if status not in (401, 403)}


def test_the_console_is_refused_without_its_grant(server):
    assert len(ROUTES) > 30
    assert admitted(server.client()) == admitted(server.client("ann")) == set()
    assert "/console" not in server.client("ann").get("/").text
    assert server.client("ann").get("/catalog?as_role=admin").status_code == 403


def test_a_restricted_console_role_learns_nothing_hidden(server):
    server.client("ada").ask("profit by region")
    sam = server.client("sam")
    sam.ask("revenue by segment")
    assert admitted(sam) == admitted(sam, {"as_role": "admin"}) == NO_DATA
    assert admitted(server.client("sam", x_shelduck_role="admin")) == NO_DATA
    assert sam.get("/catalog?as_role=admin").status_code == 403
    assert {record["user"] for record in sam.get("/api/console/audit?user=key:ada").json()} == {"key:sam"}
    assert "profit" in server.client("ada").get("/api/console/usage").text
    for path in NO_DATA:
        assert "profit" not in sam.get(path).text


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        ({"yaml": "table: orders\nsql: [unclosed"}, "x:"),
        ({"yaml": "tabel: orders"}, "Did you mean table"),
        ({"value": {"table": "orders", "sql": 5}}, "sql"),
        ({"value": {"table": "orders", "sql": "count(*)"}, "roles": ["nobody"]}, "no role named nobody"),
        ({"section": "policies"}, "section"),
    ],
)
def test_a_bad_edit_is_the_senders_fault(server, sent, told):
    reply = server.client("ada").post("/api/console/publish", json={"section": "metrics", "name": "x"} | sent)
    assert reply.status_code == 400 and told in reply.json()["message"]


def test_the_api_is_described(server):
    reply = server.client().get("/openapi.json")
    assert {route.path for route in api.router.routes} <= reply.json()["paths"].keys()
    assert (
        set(re.findall(r'"#/components/schemas/([^"]+)"', reply.text)) <= reply.json()["components"]["schemas"].keys()
    )


def test_every_text_has_its_chinese_with_the_same_values():
    folder = Path(web.__file__).parent
    chinese = yaml.safe_load((folder / "zh.yaml").read_bytes())
    templates = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.html"))
    assert set(re.findall(r'\b_\("([^"]*)"', templates)) == chinese.keys()
    for english, text in chinese.items():
        assert set(re.findall(r"{.*?}|#", english)) == set(re.findall(r"{.*?}|#", text)), english
