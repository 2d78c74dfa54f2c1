"""Lake Formation at the wire: STS and Glue on loopback, with replies checked against botocore's model."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import botocore.session
import pytest
from botocore.validate import validate_parameters

import shelduck
from shelduck.policy.partiql import Unenforceable, translate
from tests.support import write

OPERATION = botocore.session.get_session().get_service_model("glue").operation_model("GetUnfilteredTableMetadata")
TYPES = {"id": "int", "region": "string", "amount": "bigint", "card": "string"}
CREDENTIALS = """<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASSUMED</AccessKeyId>
<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>"""


def permit(columns=("id", "region", "amount"), **fields):
    table = {"Name": "t", "StorageDescriptor": {"Columns": [{"Name": n, "Type": t} for n, t in TYPES.items()]}}
    reply = {"Table": table, "AuthorizedColumns": list(columns), "IsRegisteredWithLakeFormation": True, **fields}
    validate_parameters(reply, OPERATION.output_shape)
    return reply


def cells(**filters):
    return [{"ColumnName": column, "RowFilterExpression": rows} for column, rows in filters.items()]


class Aws(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "X-Amz-Target" not in self.headers:
            self.server.assumed.append(parse_qs(body))
            return self.reply(200, CREDENTIALS)
        validate_parameters(request := json.loads(body), OPERATION.input_shape)
        assert request["SupportedPermissionTypes"] == ["CELL_FILTER_PERMISSION"]
        assert "ASSUMED" in self.headers["Authorization"]
        reply = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        return (
            self.reply(400, json.dumps({"__type": reply}))
            if isinstance(reply, str)
            else self.reply(200, json.dumps(reply))
        )

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def aws():
    with ThreadingHTTPServer(("127.0.0.1", 0), Aws) as server:
        server.assumed, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def session(root, aws, *replies, tables="all", seconds=60):
    aws.replies[:] = replies
    authority = {"catalog_id": "111122223333", "region": "us-east-1", "tables": {"sales": "db.t"}}
    authority |= {"endpoint": f"http://127.0.0.1:{aws.server_port}", "cache_seconds": seconds}
    role = {"iam_role": "arn:aws:iam::111122223333:role/analyst", "tables": tables}
    files = {
        "shelduck.yaml": "tables: {sales: {files: sales.parquet}, notes: {files: sales.parquet}}",
        "policies.yaml": {"lake_formation": authority, "roles": {"analyst": role}},
        "semantic/a.yaml": """metrics: {cards: {table: sales, sql: count(card)},
            takings: {table: sales, sql: sum(amount)}}""",
        "sales.parquet": """select *, 'not in Glue' as late
            from (values (1, 'east', 10, 'a'), (2, 'west', 20, 'b'), (3, 'north', 40, 'c'))
            v(id, region, amount, card)""",
    }
    return shelduck.open(write(root, files)).session("analyst")


def test_columns_and_rows_hold_on_every_path(tmp_path, aws):
    analyst = session(tmp_path, aws, permit(RowFilter="region <> 'north'"))
    assert analyst.sql("from sales").rows == [(1, "east", 10), (2, "west", 20)]
    assert analyst.ask("takings").result.rows == [(30,)]
    assert analyst.sql("show tables").rows == [("sales",)]
    with pytest.raises(shelduck.Unanswered):
        analyst.ask("cards")
    assert aws.assumed == [aws.assumed[0]]
    assert aws.assumed[0]["Tags.member.1.Key"] == ["LakeFormationAuthorizedCaller"]


def test_a_cell_that_no_filter_grants_is_null(tmp_path, aws):
    filters = cells(id="region in ('east', 'west')", region="region = 'east'", amount="region = 'west'")
    analyst = session(tmp_path, aws, permit(CellFilters=filters))
    assert analyst.sql("from sales").rows == [(1, "east", None), (2, None, 20)]


def test_it_is_intersected_with_the_local_policy(tmp_path, aws):
    local = {
        "sales": {"rows": "id > 1", "deny": ["id"], "mask": {"region": "card", "amount": "amount + 1"}},
        "notes": {},
    }
    analyst = session(tmp_path, aws, permit(RowFilter="amount < 30"), tables=local)
    assert analyst.sql("from sales").rows == [(21,)]
    assert analyst.sql("select count(*) from notes").rows == [(3,)]


@pytest.mark.parametrize(
    "reply",
    [
        "AccessDeniedException",
        "PermissionTypeMismatchException",
        permit(columns=()),
        permit(columns=("id", "address.city")),
        permit(RowFilter="lower(region) = 'east'"),
        permit(CellFilters=cells(id="TRUE")),
        permit(IsMultiDialectView=True),
        {},
    ],
)
def test_what_fails_or_cannot_be_enforced_denies_the_table(tmp_path, aws, reply):
    with pytest.raises(shelduck.QueryError, match="no table named sales"):
        session(tmp_path, aws, reply).sql("from sales")


def test_throttling_is_retried(tmp_path, aws):
    assert session(tmp_path, aws, "ThrottlingException", permit()).sql("select count(*) from sales").rows == [(3,)]


def test_a_revoked_grant_takes_hold_and_voids_temp_tables(tmp_path, aws):
    analyst = session(tmp_path, aws, permit(), seconds=0.05)
    analyst.sql("create temp table kept as from sales")
    time.sleep(0.1)
    assert analyst.sql("from kept").row_count == 3
    aws.replies[:] = [permit(RowFilter="id = 1")]
    time.sleep(0.1)
    assert analyst.sql("from sales").row_count == 1
    with pytest.raises(shelduck.QueryError):
        analyst.sql("from kept")


def test_partiql_keeps_its_meaning():
    text = """NOT region LIKE 'it''s $x%' OR ("amount" not between -1 and 2.5 AND id IS NOT NULL)"""
    want = """NOT ("region" LIKE 'it''s $x%') OR ("amount" NOT BETWEEN -1 AND 2.5 AND "id" IS NOT NULL)"""
    assert translate(text, TYPES) == want


@pytest.mark.parametrize(
    "text", ["region = 7", "id = '7'", "id = amount", "id = 1) or (true", "id = 1; drop", "", "x = 1"]
)
def test_partiql_outside_the_subset_is_refused(text):
    with pytest.raises(Unenforceable):
        translate(text, TYPES)
