"""The benchmarks' data, generated once under .bench/, each set with its project."""

from pathlib import Path

import duckdb
import yaml

from shelduck.sources.extensions import load_extension

HOME = Path(__file__).parents[1] / ".bench"
ROW_FILTERS = {
    "tpch": {"customer": "c_nationkey <> 3", "orders": "o_orderpriority <> '5-LOW'", "lineitem": "l_shipmode <> 'FOB'"},
    "tpcds": {"customer": "c_birth_month <> 3", "store_sales": "ss_quantity <> 7", "item": "i_manager_id <> 5"},
}
SEMANTIC = """
tables:
  customer: {key: [c_custkey]}
  orders: {key: [o_orderkey], time: o_orderdate, references: {customer: {o_custkey: c_custkey}}}
  lineitem: {time: l_shipdate, references: {orders: {l_orderkey: o_orderkey}}}
dimensions:
  ship_mode: {table: lineitem, sql: l_shipmode}
  segment: {table: customer, sql: c_mktsegment}
metrics:
  revenue: {table: lineitem, sql: sum(l_extendedprice * (1 - l_discount))}
  order_total: {table: orders, sql: sum(o_totalprice)}
"""
LARGE = {
    "customer": """select i as c_custkey, 'S' || hash(i) % 5 as c_mktsegment, (i % 25)::int as c_nationkey
        from range(1500000) t(i)""",
    "orders": """select i as o_orderkey, (hash(i) % 1500000)::bigint as o_custkey, (i % 5) || '-LOW' as o_orderpriority,
        date '1992-01-01' + (hash(i, 1) % 2400)::int as o_orderdate,
        (hash(i, 2) % 50000000 / 100)::decimal(15, 2) as o_totalprice
        from range(15000000) t(i)""",
    "lineitem": """select i // 4 as l_orderkey,
        date '1992-01-01' + (hash(i // 4, 1) % 2400 + i % 90)::int as l_shipdate,
        ['AIR', 'FOB', 'MAIL', 'RAIL', 'SHIP', 'TRUCK'][(hash(i) % 6)::int + 1] as l_shipmode,
        (hash(i, 3) % 10000000 / 100)::decimal(15, 2) as l_extendedprice, (i % 11 / 100)::decimal(15, 2) as l_discount
        from range(60000000) t(i)""",
}


def standard(name, scale):
    """TPC-H or TPC-DS, from DuckDB's generator."""

    def fill(db):
        load_extension(db, name)
        db.execute(f"call {'dbgen' if name == 'tpch' else 'dsdgen'}(sf = {scale})")
        return {table: f"from {table}" for (table,) in db.execute("show tables").fetchall()}

    return _project(HOME / f"{name}-{scale}", name, fill)


def large():
    """60 million lines in the shape of TPC-H, with only the columns that the metrics use."""
    return _project(HOME / "large", "tpch", lambda _: LARGE)


def queries(name):
    with duckdb.connect() as db:
        load_extension(db, name)
        return [sql for _, sql in db.execute(f"from {name}_queries()").fetchall()]


def plain(root):
    """Plain DuckDB with default settings, over views that have the analyst's row filters."""
    db, filters = duckdb.connect(), ROW_FILTERS["tpcds" if "tpcds" in root.name else "tpch"]
    for file in root.glob("*.parquet"):
        db.execute(f"create view {file.stem} as from '{file}' where {filters.get(file.stem, 'true')}")
    return db


def _project(root, kind, fill):
    if not (root / "shelduck.yaml").exists():
        (root / "semantic").mkdir(parents=True, exist_ok=True)
        with duckdb.connect() as db:
            tables = fill(db)
            for table, query in tables.items():
                db.execute(f"copy ({query}) to '{root / table}.parquet'")
        grants = {table: {"rows": ROW_FILTERS[kind].get(table, "all")} for table in tables}
        (root / "policies.yaml").write_text(yaml.safe_dump({"roles": {"analyst": {"tables": grants}}}))
        (root / "semantic" / "model.yaml").write_text(SEMANTIC if kind == "tpch" else "")
        settings = {"tables": {table: {"files": f"{table}.parquet"} for table in tables}}
        (root / "shelduck.yaml").write_text(yaml.safe_dump(settings | {"limits": {"hourly_statements": 10**9}}))
    return root
