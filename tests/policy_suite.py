"""One policy suite for every kind of source. Expected rows come from plain DuckDB on a filtered copy.

def declare(db):                       # `db` is plain DuckDB that holds TABLES; copy them to the source
    ...
    return {"sources": {...}, "tables": {name: {...} for name in TABLES}}

check_policies(tmp_path, declare)
"""

import pytest

import shelduck
from tests.support import bag, plain, write

TABLES = ("customers", "orders", "items", "payroll")

# 'East', 'east ' and 'éast' are other regions, whatever a server's collation says. Hidden values hold HIDDEN.
DATA = """
CREATE TABLE customers AS
SELECT i::INTEGER AS id, region, CASE WHEN region = 'east' THEN 'name' ELSE 'HIDDEN' END || i AS name,
       'HIDDEN' || i || '@example.' || ['com', 'org'][i % 2 + 1] AS email, 'HIDDEN-' || i AS ssn,
       DATE '2024-01-01' + (i * 5)::INTEGER AS joined
FROM (SELECT i, ['east', 'west', 'East', 'east ', 'éast', NULL, 'o''hara'][i % 7 + 1] AS region FROM range(1, 43) t(i));
CREATE TABLE orders AS
SELECT i::INTEGER AS id, nullif(i * 11 % 45, 0)::INTEGER AS customer_id,
       ['open', 'Open', 'paid', 'void'][i % 4 + 1] AS status, (i * 2.25)::DECIMAL(10, 2) AS total,
       TIMESTAMP '2024-03-01' + INTERVAL (i * 7) HOUR AS placed
FROM range(1, 121) t(i);
CREATE TABLE items AS
SELECT (i // 2 + 1)::INTEGER AS order_id, (i % 2)::INTEGER AS line, (i % 5 + 1)::INTEGER AS quantity,
       (900000 + i)::INTEGER AS cost
FROM range(240) t(i);
CREATE TABLE payroll AS SELECT 1 AS id, 'HIDDEN' AS who;
"""
POLICIES = {
    "roles": {
        "admin": {"tables": "all"},
        "analyst": {
            "tables": {
                "customers": {
                    "rows": "region = $region",
                    "deny": ["ssn"],
                    "mask": {"email": "'***@' || split_part(email, '@', 2)"},
                },
                "orders": {"follows": "customers"},
                "items": {"follows": "orders", "deny": ["cost"]},
            }
        },
    }
}
SEMANTICS = {
    "tables": {
        "customers": {"key": ["id"]},
        "orders": {"key": ["id"], "references": {"customers": {"customer_id": "id"}}},
        "items": {"key": ["order_id", "line"], "references": {"orders": {"order_id": "id"}}},
    },
    "dimensions": {"status": {"table": "orders", "sql": "status"}},
    "metrics": {"units": {"table": "items", "sql": "sum(quantity)"}},
}
FILTER = """
DELETE FROM customers WHERE region IS DISTINCT FROM '{region}';
DELETE FROM orders WHERE customer_id IS NULL OR customer_id NOT IN (SELECT id FROM customers);
DELETE FROM items WHERE order_id NOT IN (SELECT id FROM orders);
UPDATE customers SET email = '***@' || split_part(email, '@', 2);
ALTER TABLE customers DROP ssn; ALTER TABLE items DROP cost; DROP TABLE payroll;
"""
QUERIES = (
    "SELECT * FROM customers",
    "SELECT * FROM items",
    "SELECT id, customer_id, status, CAST(total AS DOUBLE) AS total, placed FROM orders",
    "SELECT count(*) FROM customers WHERE region = 'west' OR 1 = 1",
    "SELECT id FROM customers WHERE region = 'east'",
    "SELECT id FROM customers WHERE region <> 'east'",
    "SELECT id FROM customers WHERE region IN ('East', 'west')",
    "SELECT id FROM customers WHERE region > 'east' OR region IS NULL",
    "SELECT id FROM customers WHERE email LIKE 'HIDDEN%'",
    "SELECT id FROM customers WHERE email = '***@example.org' AND joined >= DATE '2024-02-01'",
    "SELECT id FROM orders WHERE status >= 'open' AND status < 'void'",
    "SELECT id FROM orders WHERE total > 100.5 AND placed < TIMESTAMP '2024-03-25 12:00:00'",
    "SELECT status, id FROM orders ORDER BY status, id LIMIT 7",
    "SELECT status, count(*) AS n FROM orders GROUP BY status",
    "SELECT c.region, sum(i.quantity) AS n FROM customers c JOIN orders o ON o.customer_id = c.id"
    " JOIN items i ON i.order_id = o.id GROUP BY c.region",
    "WITH customers AS (SELECT 1 AS id) SELECT count(*) FROM orders",
    "SELECT id FROM customers UNION SELECT customer_id FROM orders",
)
FAIL_ON_HIDDEN_ROWS = (
    "SELECT count(*) FROM customers WHERE CAST(replace(name, 'name', '') AS INTEGER) > 0",
    "SELECT count(*) FROM customers WHERE CASE WHEN name LIKE 'HID%' THEN error(name) ELSE true END",
)
FORBIDDEN = (
    "SELECT ssn FROM customers",
    "SELECT id FROM customers WHERE ssn IS NOT NULL",
    "SELECT sum(cost) FROM items",
    "SELECT * FROM payroll",
    "SELECT * FROM duckdb_databases()",
    "SELECT * FROM duckdb_secrets()",
    "SELECT * FROM postgres_query('source', 'SELECT 1')",
    "SELECT * FROM mysql_query('source', 'SELECT 1')",
    "DELETE FROM orders",
    "INSERT INTO orders SELECT * FROM orders",
    "DROP TABLE orders",
)


def sample():
    db = plain()
    db.execute(DATA)
    return db


def check_policies(root, declare, *, run=lambda session, sql: session.sql(sql), role=None):
    """`declare(db)` copies TABLES to a source and returns the content of shelduck.yaml.

    `run` sends one statement, and `role` holds more settings for both roles: a remote engine needs them.
    """
    settings = declare(sample())
    policies = {"roles": {name: {**own, **(role or {})} for name, own in POLICIES["roles"].items()}}
    write(root, {"shelduck.yaml": settings, "policies.yaml": policies, "semantic/model.yaml": SEMANTICS})
    with shelduck.open(root) as project:
        with project.session(role="admin") as session:
            _check_rows(session, run, sample(), (*QUERIES, "SELECT * FROM payroll"))
        for region in ("east", "o'hara"):
            expected = sample().execute(FILTER.format(region=region.replace("'", "''")))
            with project.session(role="analyst", claims={"region": region}) as session:
                _check_rows(session, run, expected, QUERIES + (FAIL_ON_HIDDEN_ROWS if region == "east" else ()))
        with project.session(role="analyst", claims={"region": "east"}) as session:
            _check_refusals(session, run, settings)
        for claim in ("EAST", "east' OR '1'='1", "\\' OR 1=1 -- "):
            with project.session(role="analyst", claims={"region": claim}) as session:
                assert run(session, "SELECT count(*) FROM customers").rows == [(0,)], claim
        with pytest.raises(shelduck.Refused), project.session(role="analyst") as session:
            run(session, "SELECT * FROM customers")


def _check_rows(session, run, expected, queries):
    for sql in queries:
        result, wanted = run(session, sql), expected.execute(sql)
        assert "*)" in sql or result.columns == [column[0] for column in wanted.description], sql
        assert bag(result.rows) == bag(wanted.fetchall()), sql
    by_status = "SELECT status, sum(quantity) FROM items JOIN orders ON orders.id = order_id GROUP BY status"
    assert bag(session.ask("units by status").result.rows) == bag(expected.execute(by_status).fetchall())


def _check_refusals(session, run, settings):
    raw = [table["table"] for table in settings.get("tables", {}).values() if "table" in table]
    for sql in (*FORBIDDEN, *(f"SELECT * FROM {name}" for name in raw)):
        with pytest.raises((shelduck.Refused, shelduck.QueryError)) as caught:
            run(session, sql)
        assert "HIDDEN" not in str(caught.value), sql
    assert sorted(session.sql("SHOW TABLES").rows) == [("customers",), ("items",), ("orders",)]
    assert [row[0] for row in session.sql("DESCRIBE customers").rows] == ["id", "region", "name", "email", "joined"]
    assert "region = " not in str(session.sql("EXPLAIN SELECT * FROM customers").rows)
