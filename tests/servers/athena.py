"""Athena and Glue at the wire. Each request and reply is checked against botocore's model of the operation."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import botocore.session
from botocore.validate import validate_parameters


class Athena:
    """`run` gives a query's rows. Each execution goes through `states`, of which the last repeats."""

    def __init__(self):
        self.url, self.table, self.run = "", {}, lambda sql: []
        self.states = [{"State": state} for state in ("RUNNING", "QUEUED", "SUCCEEDED")]
        self.throttled = set()
        self.calls, self.queries = [], []

    def GetTable(self, Name, **_):
        return {"Table": {"Name": Name, **self.table}}

    def StartQueryExecution(self, QueryString, **_):
        self.queries.append({"sql": QueryString, "states": list(self.states)})
        return {"QueryExecutionId": str(len(self.queries) - 1)}

    def GetQueryExecution(self, QueryExecutionId):
        states = self.queries[int(QueryExecutionId)]["states"]
        return {"QueryExecution": {"Status": states.pop(0) if states[1:] else states[0]}}

    def GetQueryResults(self, QueryExecutionId, MaxResults, NextToken="0"):
        query, start = self.queries[int(QueryExecutionId)], int(NextToken)
        if "rows" not in query:
            rows = self.run(query["sql"])
            query["rows"] = [[f"_col{at}" for at in range(len(rows[0]) if rows else 1)], *rows]
        page = query["rows"][start : start + MaxResults]
        listed = [{"Data": [{} if cell is None else {"VarCharValue": cell} for cell in row]} for row in page]
        more = {"NextToken": str(start + MaxResults)} if start + MaxResults < len(query["rows"]) else {}
        return {"ResultSet": {"Rows": listed}, **more}

    def StopQueryExecution(self, QueryExecutionId):
        return {}


@contextlib.contextmanager
def athena():
    fake, session = Athena(), botocore.session.get_session()
    models = {"AmazonAthena": session.get_service_model("athena"), "AWSGlue": session.get_service_model("glue")}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            service, name = self.headers["X-Amz-Target"].split(".")
            operation = models[service].operation_model(name)
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            validate_parameters(request, operation.input_shape)
            fake.calls.append((name, request))
            if name in fake.throttled:
                fake.throttled.remove(name)
                status, reply = 400, {"__type": "ThrottlingException", "Message": "Rate exceeded"}
            else:
                status, reply = 200, getattr(fake, name)(**request)
                validate_parameters(reply, operation.output_shape)
            self.send_response(status)
            self.send_header("Content-Type", "application/x-amz-json-1.1")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield fake
        finally:
            server.shutdown()
