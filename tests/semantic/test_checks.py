"""Mistakes in semantic/*.yaml stop the project from loading."""

import pytest

from shelduck.config import load
from shelduck.errors import ConfigError
from tests.support import write

SETTINGS = {"tables": {name: {"files": f"{name}.parquet"} for name in ("orders", "lines", "places", "stock")}}
TABLES = """
tables:
  orders:
    references:
      ship_to: {table: places, on: {ship_id: id}}
      bill_to: {table: places, on: {bill_id: id}}
  lines: {key: [order_id, line], references: {orders: {order_id: id}}}
metrics:
  revenue: {table: lines, sql: sum(amount)}
"""


def metric(body):
    return f"metrics: {{m: {{{body}}}}}"


def reference(body):
    return f"tables: {{stock: {{references: {{{body}}}}}}}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (metric("table: orders"), "needs `table` and `sql`"),
        (metric("table: order, sql: count(*)"), "Did you mean orders"),
        (metric("table: orders, sql: total"), "must aggregate"),
        (metric("table: orders, sql: sum(total * $rate)"), "$rate has no value"),
        (metric("table: orders, sql: sum(sum(total)) over ()"), "window function"),
        (metric("table: lines, sql: sum(ordrs.total)"), "unknown table ordrs in ordrs.total. Did you mean orders"),
        (metric("table: lines, sql: sum(stock.level)"), "no reference leads from lines to stock"),
        (metric("table: orders, sql: sum(lines.amount)"), "many values for one row"),
        (metric("table: orders, sql: count(*), where: places.id = 1"), "(ship_to) or (bill_to)"),
        (metric("table: orders, sql: count(*), where: id = 1 or lines.line = 2"), "joined by AND"),
        (metric("table: orders, sql: count(*), where: sum(total) > 1"), "cannot use the aggregate sum"),
        (metric("table: orders, sql: count(*), where: id in (from line)"), "Did you mean lines"),
        (metric("table: orders, sql: count(*), time: lines.day"), "many values for one row"),
        (metric("table: orders, sql: count(*), via: [shipto]"), "Did you mean ship_to"),
        (metric("table: orders, sql: count(*), semi_additive: last"), "needs a `time`"),
        (metric("table: orders, sql: count(*), per: [id]"), "goes with `semi_additive`"),
        (metric("formula: revenu * 2"), "Did you mean revenue"),
        (metric("formula: sum(revenue)"), "calculates with other metrics"),
        (metric("formula: revenue, where: id = 1"), "takes no `where`"),
        ("metrics: {a: {formula: b + 1}, b: {formula: revenue / a}}", "a > b > a"),
        ("dimensions: {Revenue: {table: orders, sql: total}}", "same name as the dimension Revenue"),
        ("dimensions: {d: {table: orders, sql: max(total)}}", "cannot use the aggregate max"),
        (reference("place: {place_id: id}"), "Did you mean places"),
        (reference("places: {}"), "write `table:"),
        (reference("home: {table: places, place_id: id}"), "lists its columns as `on:"),
        (reference("home: {table: places, on: {place_id: id}, kind: left}"), "write `table:"),
        (reference("lines: {id: order_id}"), "would repeat rows"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, expected):
    with pytest.raises(ConfigError) as raised:
        load(write(tmp_path, {"shelduck.yaml": SETTINGS, "semantic/a.yaml": TABLES, "semantic/b.yaml": text}))
    assert expected in str(raised.value)
    assert "b.yaml" in str(raised.value) or "same name" in expected
