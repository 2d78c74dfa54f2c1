import sys

import ibis
from boring_semantic_layer import to_semantic_table
from timing import peer_main

db = ibis.duckdb.connect()


def table(name):
    return to_semantic_table(db.read_parquet(f"{sys.argv[1]}/{name}.parquet", table_name=name), name=name)


lines = table("lineitem").with_dimensions(mode=lambda t: t.l_shipmode)
lines = lines.with_measures(revenue=lambda t: (t.l_extendedprice * (1 - t.l_discount)).sum())


def one_table(day):
    return lines.filter(lambda t: t.l_shipdate >= day).group_by("mode").aggregate("revenue")


timed = {"one": lambda day: one_table(day).sql()}
if sys.argv[2] == "time":
    customers = table("customer").with_dimensions(segment=lambda t: t.c_mktsegment)
    orders = table("orders").with_measures(total=lambda t: t.o_totalprice.sum())
    joined = customers.join_many(orders, lambda c, o: c.c_custkey == o.o_custkey)
    joined = joined.join_many(lines, lambda o, line: o.o_orderkey == line.l_orderkey)
    timed["several"] = lambda day: (
        joined.filter(lambda t: t.o_orderdate >= day)
        .group_by("customer.segment")
        .aggregate("orders.total", "lineitem.revenue")
        .sql()
    )
peer_main(timed, lambda day: one_table(day).execute())
