import base64
import json
import sys

import duckdb
import wren_core
from timing import Q3, peer_main
from wren.engine import WrenEngine

COLUMNS = {
    "customer": "c_custkey:bigint c_mktsegment:varchar c_nationkey:integer",
    "orders": "o_orderkey:bigint o_custkey:bigint o_orderdate:date o_shippriority:integer",
    "lineitem": "l_orderkey:bigint l_shipmode:varchar l_shipdate:date l_extendedprice:double l_discount:double",
}
models = [
    {
        "name": table,
        "tableReference": {"table": table},
        "columns": [dict(zip(("name", "type"), column.split(":"), strict=True)) for column in columns.split()],
    }
    for table, columns in COLUMNS.items()
]
models[0]["rowLevelAccessControls"] = [
    {
        "name": "nation",
        "requiredProperties": [{"name": "nation", "required": True}],
        "condition": "c_nationkey <> @nation",
    }
]
cube = {
    "name": "sales",
    "baseObject": "lineitem",
    "measures": [{"name": "revenue", "expression": "sum(l_extendedprice * (1 - l_discount))", "type": "double"}],
    "dimensions": [{"name": "ship_mode", "expression": "l_shipmode", "type": "varchar"}],
    "timeDimensions": [{"name": "shipped", "expression": "l_shipdate", "type": "date"}],
}
manifest = json.dumps({"catalog": "wren", "schema": "public", "models": models, "cubes": [cube]})
engine = WrenEngine(base64.b64encode(manifest.encode()).decode(), "duckdb", {"url": sys.argv[1], "format": "parquet"})
caller = {"nation": "3"}


def one_table(day):
    since = {"dimension": "shipped", "operator": "gte", "value": str(day)}
    request = {"cube": "sales", "measures": ["revenue"], "dimensions": ["ship_mode"], "filters": [since]}
    return engine.dry_plan(wren_core.cube_query_to_sql(json.dumps(request), manifest), caller)


def answer(day):
    duckdb.execute(f"create view lineitem as from '{sys.argv[1]}/lineitem.parquet'")
    return duckdb.execute(one_table(day)).fetchall()


peer_main({"one": one_table, "q3": lambda day: engine.dry_plan(Q3.format(day=day), caller)}, answer)
