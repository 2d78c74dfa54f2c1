"""Seeded: generated SQL under generated policies equals plain DuckDB on a physically filtered copy."""

import random

import duckdb
import pytest

import shelduck
from tests.engine.clinic import SEMANTIC, SETTINGS, build, tables
from tests.support import bag, write

ROWS = {
    "patients": ["ward = $ward", "id % 3 <> $n", "ward in $wards and id > 5", "id in (select id * 4 from drugs)", None],
    "visits": ["fee < 5", "day >= date '2026-01-20' or drug_id = $n", None],
    "readings": ["ward = $ward", "day <> '2026-03-03' and pulse > 1", "day > '2026-03-04' or ward = 'b'", None],
}
CLAIMS = {"ward": "a", "wards": ["a", "it's"], "n": 1}
FILLED = {"$wards": "('a', 'it''s')", "$ward": "'a'", "$n": "1"}
JOINS = ["join", "left join", "right join", "full join", "semi join", "anti join"]


def governed_pair(root, rng):
    oracle, grants = tables(1), {"drugs": {}}
    oracle.execute("set disabled_optimizers = 'join_filter_pushdown'")  # it is wrong above a LIMIT on DuckDB 1.5
    for table, choices in ROWS.items():
        predicate = rng.choice(choices)
        grants[table] = {"rows": predicate or "all"}
        for claim, value in FILLED.items():
            predicate = predicate and predicate.replace(claim, value)
        oracle.execute(f"delete from {table} where ({predicate or 'true'}) is not true")
    if rng.random() < 0.6 and grants["patients"]["rows"] != "all":
        grants["visits"]["follows"] = "patients"
        oracle.execute("delete from visits where patient_id not in (select id from patients)")
    if rng.random() < 0.4:
        grants["readings"]["mask"] = {"day": "day - 1"}
        oracle.execute("update readings set day = day - 1")
    if rng.random() < 0.5:
        grants["patients"] |= {"deny": ["passport"], "mask": {"name": "left(name, 1)"}}
        oracle.execute("alter table patients drop passport; update patients set name = left(name, 1)")
    policies = {"roles": {"r": {"tables": grants}}}
    settings = SETTINGS.replace("max_partitions: 5", "max_partitions: 99")
    write(build(root, 1), {"shelduck.yaml": settings, "policies.yaml": policies, "semantic/clinic.yaml": SEMANTIC})
    return shelduck.open(root).session("r", CLAIMS), oracle


def condition(rng, aliases, depth=2):
    if depth and rng.random() < 0.6:
        left, right = condition(rng, aliases, depth - 1), condition(rng, aliases, depth - 1)
        return rng.choice([f"({left} and {right})", f"({left} and {right})", f"({left} or {right})", f"not ({left})"])
    a, b, day = rng.choice(aliases), rng.choice(aliases), f"'2026-03-{rng.randint(1, 13):02}'"
    return rng.choice(
        [
            f"{a}day {rng.choice(['=', '<', '>=', '<>'])} {day}",
            f"{a}day between {day} and date {day} + 3",
            f"{a}day {rng.choice(['in', 'not in'])} ({day}, '2026-03-05')",
            f"{a}day is null",
            f"coalesce({a}day, {day}) = {day}",
            f"dayofweek({a}day) = 2",
            f"{a}day < current_date",
            f"{a}day = {b}day",
            f"{a}id % 5 = 0",
            f"{a}id in (select id from readings where day = {day})",
            f"exists (from patients p where p.id = {a or ''}id and name like 'P%')",
        ]
    )


def relation(rng, depth):
    """Anything with the columns id and day."""
    if not depth or rng.random() < 0.3:
        shifted = "(select id, day + 50 as day from visits)"
        return rng.choice(["readings", "readings", "readings", "c", shifted])
    inner, test = relation(rng, depth - 1), condition(rng, [""], 1)
    return "(" + rng.choice(
        [
            f"from {inner} where {test}",
            f"select id, day from {inner} where {test}",
            f"select id, day + 1 as day from {inner}",
            f"select * replace (day - 2 as day) from {inner}",
            f"select date '2026-03-02' as day, * from {inner}",
            f"select max(id) as id, day from {inner} group by day",
            f"select count(*) as id, day from {inner} group by rollup (day)",
            f"select id % 3 as id, max(day) as day from {inner} group by 1",
            f"select distinct id % 4 as id, day from {inner}",
            f"select distinct on (id % 4) id, day from {inner} order by id % 4, id, day",
            f"select id, day from {inner} order by id, day limit 25",
            f"select count(*) over () as id, day from {inner}",
            f"select id, day from {inner} qualify rank() over (order by day) < 30",
            f"select id, day from {inner} union all select id, day from readings where {test}",
            f"select id, day from {inner} except select id, day from readings where {test}",
            f"with readings as (select id, day + 1 as day from {inner}) from readings where {test}",
            f"select * from (select id, day + 1 as day from {inner}) x join readings y using (id)",
            f"select * from (select id, day from visits) x right join {inner} y using (id, day)",
            f"select y.day, x.id from readings x left join {inner} y on x.day = y.day and x.id = y.id + 2",
            f"select x.*, y.* from drugs x join {inner} y on x.id = y.id % 4",
            f"select max(id) as id, day from {inner} group by day having {test.replace('id', 'max(id)')}",
            f"select y.id, y.day from drugs x left join {inner} y on x.id = y.id",
        ]
    ) + ")"  # fmt: skip


def query(rng):
    head = f"with c as (from readings where {condition(rng, [''], 1)})"
    if rng.random() < 0.4:
        return f"{head} select id, day from {relation(rng, 2)} where {condition(rng, [''])}"
    join = rng.choice(JOINS)
    both = ["a."] if join.startswith(("semi", "anti")) else ["a.", "b."]
    on = rng.choice(
        [f"on a.id % 7 = b.id % 7 and {condition(rng, ['a.', 'b.'], 0)}", "on a.day = b.day", "using (day)"]
    )
    shown = ", ".join(f"count({alias}id), sum({alias}id), min({alias}day)" for alias in both)
    where = condition(rng, both) if on != "using (day)" or rng.random() < 0.5 else "day = '2026-03-04'"
    return f"{head} select count(*), {shown} from {relation(rng, 1)} a {join} {relation(rng, 1)} b {on} where {where}"


@pytest.mark.parametrize("seed", range(8))
def test_generated_sql_equals_a_filtered_copy(tmp_path, seed):
    rng = random.Random(seed)
    session, oracle = governed_pair(tmp_path, rng)
    compared = 0
    for _ in range(50):
        sql = query(rng)
        try:
            want = oracle.execute(sql).fetchall()
        except duckdb.Error:
            continue
        assert bag(session.sql(sql).rows) == bag(want), sql
        compared += 1
    assert compared > 30
    for table in ("patients", "visits"):
        assert bag(session.sql(f"from {table}").rows) == bag(oracle.table(table).fetchall())
