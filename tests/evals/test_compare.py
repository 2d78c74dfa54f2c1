import pytest

from shelduck.display.json import json_rows
from shelduck.evals.cases import Turn
from shelduck.evals.compare import Table, difference
from tests.support import plain

DB = plain()
ROWS = "from (values ('a', 1), ('b', 2), ('c', 2)) t(k, n)"


def differs(answer, gold, **options):
    def table(sql):
        found = DB.sql(sql)
        return Table(found.columns, list(map(str, found.types)), json_rows(found.fetchall()))

    return difference(table(answer), table(gold), gold, Turn(**options))


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        (f"select n as count, k as label {ROWS} order by k desc", f"select k, n {ROWS}"),
        ("select 0.1::double + 0.2::double", "select 0.3"),
        ("select 2::hugeint, 2.50", "select 2.0, 2.5::double"),
        ("select timestamp '2026-08-01'", "select date '2026-08-01'"),
        ("select null, 'nan'::double", "select null::text, 'nan'::double"),
        (f"{ROWS} order by n, k desc", f"{ROWS} order by n"),
        ("select 1 as b, 2 as a", "select 2 as a, 1 as b"),
    ],
)
def test_the_same_rows_pass(answer, gold):
    assert differs(answer, gold) == ""


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("select 1 as a, 2 as b", "select 2 as a, 1 as b"),
        ("select 1 as x, 2 as y", "select 2 as a, 1 as b"),
        ("select 1, 2", "select 1"),
        ("select 1", "select 1, 1"),
        ("select unnest([1, 1, 2])", "select unnest([1, 2, 2])"),
        ("select unnest([1, 1])", "select 1"),
        ("select 1 where false", "select 1"),
        ("select 0", "select null"),
        ("select '1'", "select 1"),
        ("select true", "select 1"),
        ("select 'East'", "select 'east'"),
        ("select 12345678901234567.01", "select 12345678901234567.02"),
        ("select 9007199254740993", "select 9007199254740992"),
        ("select 0.3333::double", "select 1 / 3"),
        ("select timestamp '2026-08-01 00:00:01'", "select date '2026-08-01'"),
        (f"{ROWS} order by n desc", f"{ROWS} order by n"),
        (f"{ROWS} order by k", f"{ROWS} order by -n, k"),
        ("from (values ('a', 2), ('b', 1), ('c', 2)) t(k, n)", ROWS),
    ],
)
def test_a_wrong_answer_cannot_pass(answer, gold):
    assert differs(answer, gold)


def test_a_case_can_loosen_or_tighten_the_comparison():
    assert not differs("select 0.33", "select 1 / 3", tolerance=0.005)
    assert differs("select 0.32", "select 1 / 3", tolerance=0.005)
    assert not differs("select 'x' as k, 1 as m", "select 1 as n", extra_columns=True)
    assert not differs(f"{ROWS} order by n desc", f"{ROWS} order by n", ordered=False)
    assert differs(f"{ROWS} order by n desc", ROWS, ordered=True)
