import sys

from sidemantic import Dimension, Metric, Model, Relationship, SemanticLayer
from sidemantic.core.security import SecurityPolicy
from sidemantic.core.transport_security import rewrite_transport_sql
from timing import Q3, peer_main

layer, user = SemanticLayer(), {"nation": 3}


def model(name, key, columns, metrics=(), parent=None, **rest):
    dimensions = [Dimension(name=column, type="categorical") for column in columns.split()]
    links = [Relationship(name=parent[0], type="many_to_one", foreign_key=parent[1])] if parent else []
    sums = [Metric(name=metric, agg="sum", sql=sql) for metric, sql in metrics]
    source = f"select * from '{sys.argv[1]}/{name}.parquet'"
    Model(name=name, sql=source, primary_key=key, dimensions=dimensions, metrics=sums, relationships=links, **rest)


policy = SecurityPolicy(row_filters=["c_nationkey <> {{ user.nation }}"])
model("customer", "c_custkey", "c_custkey c_mktsegment c_nationkey", security=policy)
model(
    "orders",
    "o_orderkey",
    "o_orderkey o_custkey o_orderdate o_shippriority",
    [("order_total", "o_totalprice")],
    ("customer", "o_custkey"),
)
model(
    "lineitem",
    ["l_orderkey", "l_linenumber"],
    "l_orderkey l_shipmode l_shipdate l_extendedprice l_discount",
    [("revenue", "l_extendedprice * (1 - l_discount)")],
    ("orders", "l_orderkey"),
)


def one_table(day):
    filters = [f"lineitem.l_shipdate >= '{day}'"]
    return layer.compile(["lineitem.revenue"], ["lineitem.l_shipmode"], filters, user_attributes=user)


def several(day):
    metrics, filters = ["orders.order_total", "lineitem.revenue"], [f"orders.o_orderdate >= '{day}'"]
    return layer.compile(metrics, ["customer.c_mktsegment"], filters, user_attributes=user)


def q3(day):
    """It takes a join of models only through CTEs."""
    sql = """with c as (select c_custkey, c_mktsegment from customer),
        o as (select o_orderkey, o_custkey, o_orderdate, o_shippriority from orders),
        l as (select l_orderkey, l_extendedprice, l_discount, l_shipdate from lineitem)"""
    sql += Q3.format(day=day).replace("customer, orders, lineitem", "c, o, l")
    return rewrite_transport_sql(layer, sql, user_attributes=user, transport="benchmark", strict=False)


peer_main({"one": one_table, "several": several, "q3": q3}, lambda day: layer.conn.execute(one_table(day)).fetchall())
