"""Numbers across joins, and the choice of a join path."""

import pytest

from shelduck.errors import QueryError
from shelduck.semantic import Filter, Order, Threshold

DATA = """
CREATE TABLE customers AS FROM (VALUES (1, 'retail'), (2, 'trade')) t(id, segment);
CREATE TABLE places AS FROM (VALUES (1, 'Oslo'), (2, 'Lima')) t(id, city);
CREATE TABLE staff AS FROM (VALUES (1, 'Ada', NULL), (2, 'Bo', 1), (3, 'Cy', 1)) t(id, name, boss_id);
CREATE TABLE orders AS FROM (VALUES
    (1, 1, 100, 1, 2, 2, DATE '2026-01-01'), (2, 1, 50, 1, 1, 3, DATE '2026-01-01'),
    (3, 2, 30, 2, 2, 1, DATE '2026-01-01'), (4, 9, 7, 2, 1, 2, DATE '2026-01-01')
) t(id, customer_id, total, ship_id, bill_id, seller_id, day);
CREATE TABLE lines AS FROM (VALUES (1, 60), (1, 40), (2, 50), (3, 30)) t(order_id, amount);
CREATE TABLE shipments AS FROM (VALUES
    (1, 'air', 'DHL'), (1, 'air', 'DHL'), (1, 'sea', 'UPS'), (2, 'air', 'UPS')) t(order_id, mode, carrier);
CREATE TABLE tickets AS FROM (VALUES (1, 'high'), (1, 'high'), (2, 'low')) t(customer_id, priority);
CREATE TABLE tags AS FROM (VALUES (1, 'vip'), (1, 'new'), (2, 'new')) t(customer_id, tag);
CREATE TABLE orders_totals AS SELECT 2 AS id;
"""
MODEL = """
tables:
  staff: {references: {boss: {table: staff, on: {boss_id: id}}}}
  orders:
    time: day
    references:
      customers: {customer_id: id}
      ship_to: {table: places, on: {ship_id: id}}
      bill_to: {table: places, on: {bill_id: id}}
      staff: {seller_id: id}
  lines: {time: orders.day, references: {orders: {order_id: id}}}
  shipments: {references: {orders: {order_id: id}}}
  tickets: {references: {customers: {customer_id: id}}}
  tags: {key: [customer_id, tag], references: {customers: {customer_id: id}}}
dimensions:
  segment: {table: customers, sql: segment}
  kind: {table: customers, sql: "case when segment = 'trade' then 'B2B' else 'B2C' end"}
  mode: {table: shipments, sql: mode}
  carrier: {table: shipments, sql: carrier}
  priority: {table: tickets, sql: priority}
  tag: {table: tags, sql: tag}
  city: {table: places, sql: city}
  ship_city: {table: places, sql: city, via: [ship_to]}
  bill_city: {table: orders, sql: bill_to.city}
  seller: {table: staff, sql: name}
  boss: {table: staff, sql: name, via: [boss]}
metrics:
  order_total: {table: orders, sql: sum(total)}
  billed: {table: orders, sql: sum(total), via: [bill_to]}
  ticketed: {table: orders, sql: sum(total), via: [tickets]}
  flown: {table: orders, sql: sum(total), where: "shipments.mode = 'air'"}
  order_count: {table: orders, sql: count(*)}
  large: {table: orders, sql: count(*) filter (where total > 40)}
  typical: {table: orders, sql: round(geomean(total)), where: total >= 50}
  picked: {table: lines, sql: sum(amount), where: order_id in (select id from orders_totals)}
  revenue: {table: lines, sql: sum(amount)}
  line_count: {table: lines, sql: count(*)}
  headcount: {table: staff, sql: count(*)}
  per_order: {formula: revenue / order_count}
  per_large: {formula: 1 / (revenue / large)}
"""


@pytest.fixture(scope="module")
def shop(world):
    return world(DATA, MODEL)


def test_a_one_to_many_join_does_not_inflate_a_sum(shop):
    assert shop.rows("order_total line_count") == [(187, 4)]
    assert shop.rows("order_total", filters=(Filter("mode", "in", ("air",)),)) == shop.rows("flown") == [(150,)]
    assert shop.rows("order_total revenue", "mode") == [("air", 150, 150), ("sea", 100, 100)]


def test_a_ratio_of_two_tables_can_be_grouped(shop):
    assert shop.rows("per_order", "segment") == [("retail", 75), ("trade", 30), (None, 0)]


def test_a_row_whose_parent_is_not_visible_stays_in_the_null_group(shop):
    assert shop.rows("order_total", "kind") == [("B2C", 150), ("B2B", 30), (None, 7)]


def test_a_filter_and_a_dimension_hold_for_the_same_child(shop):
    assert shop.rows("order_total", "carrier", filters=(Filter("mode", "in", ("air",)),)) == [("DHL", 100), ("UPS", 50)]
    assert shop.rows("flown", "carrier") == [("DHL", 100), ("UPS", 50)]


def test_overlapping_groups_are_shares_of_the_true_total(shop):
    assert shop.rows("order_count", "mode", share=True) == [("air", 2, 0.5), ("sea", 1, 0.25)]
    assert shop.model.overlaps("order_count", "mode")
    assert not shop.model.overlaps("order_count", "segment")


def test_two_paths_are_an_error_unless_one_is_named(shop):
    with pytest.raises(QueryError, match=r"\(ship_to\) or \(bill_to\)"):
        shop.sql("order_total", "city")
    assert shop.rows("billed", "city") == [("Lima", 130), ("Oslo", 57)]
    assert shop.rows("billed", "ship_city") == [("Oslo", 150), ("Lima", 37)]
    assert shop.rows("revenue", "ship_city bill_city") == [
        ("Oslo", "Lima", 100),
        ("Oslo", "Oslo", 50),
        ("Lima", "Lima", 30),
    ]


def test_a_self_reference_is_taken_only_by_name(shop):
    assert shop.rows("headcount", "boss") == [("Ada", 2), (None, 1)]
    assert shop.rows("order_total", "seller boss") == [("Bo", "Ada", 107), ("Cy", "Ada", 50), ("Ada", None, 30)]


def test_facts_that_only_share_a_parent_are_not_joined(shop):
    with pytest.raises(QueryError, match="cannot be grouped or filtered by priority"):
        shop.sql("order_total", "priority")
    assert shop.rows("ticketed", "priority") == [("high", 150), ("low", 30)]
    assert shop.rows("order_total", "tag") == [("new", 180), ("vip", 150)]
    assert {*shop.model.dimensions} - {*shop.model.dimensions_of("per_order")} == {"priority", "city"}


def test_metrics_of_one_table_share_a_scan_and_join_only_what_they_need(shop):
    sql = shop.sql("order_total order_count large")
    assert (sql.count("FROM"), sql.count("JOIN")) == (1, 0)


def test_an_aggregate_that_takes_no_filter_keeps_its_own_rows(shop):
    assert shop.rows("typical order_count") == [(71, 4)]


def test_a_query_name_never_hides_a_table(shop):
    assert shop.rows("order_count picked") == [(4, 50)]


def test_division_by_zero_is_null_at_any_depth(shop):
    assert shop.rows("per_large", "segment") == [("retail", pytest.approx(2 / 150)), ("trade", None), (None, None)]


def test_null_never_wins_a_ranking(shop):
    assert shop.rows("revenue order_count", "segment", order=(Order("revenue"),), limit=1) == [("trade", 30, 1)]


def test_thresholds_and_order_may_use_a_metric_that_is_not_shown(shop):
    rows = shop.rows("order_count", "segment", having=(Threshold("revenue", "<", 100),), order=(Order("order_total"),))
    assert rows == [(None, 1), ("trade", 1)]
