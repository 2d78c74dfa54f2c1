"""Every scalar function that the gate allows is given hostile values that lie only in hidden rows."""

import duckdb
import pytest

import shelduck
from shelduck.engine import functions
from tests.support import plain, write

# For each parameter type: a column, a value that functions accept, and values that they choke on.
COLUMNS = {
    "VARCHAR": ("s", "'1'", ["'(SECRET\\[%{'", "''"]),
    "BIGINT": ("n", "1::bigint", ["-9223372036854775807 - 1", "9223372036854775807"]),
    "INTEGER": ("i", "1", ["-2147483647 - 1", "2147483647"]),
    "DOUBLE": ("f", "1::double", ["-1e308", "'inf'"]),
    "DATE": ("d", "date '2026-01-01'", ["'infinity'", "'5000000-01-01'"]),
    "TIMESTAMP": ("t", "timestamp '2026-01-01'", ["'-infinity'", "'290000-01-01'"]),
    "INTERVAL": ("v", "interval 1 day", ["to_months(2000000000)", "to_days(0)"]),
    "BLOB": ("b", "'1'::blob", ["'\\xFF'", "''"]),
    "BOOLEAN": ("y", "true", ["false", "null"]),
    "DOUBLE[]": ("l", "[1::double]", ["[null, 2]", "[]"]),
}


def column_for(kind):
    if kind in COLUMNS:
        return COLUMNS[kind][0]
    return "l" if kind and kind.endswith("]") else "s" if kind in ("ANY", "T", "JSON", None) else "i"


def calls():
    """For each function, the first call that works on the visible row; a bare one if none does."""
    db = plain()
    db.execute(f"create table t as select {', '.join(f'{good} as {name}' for name, good, _ in COLUMNS.values())}")
    overloads = "select lower(function_name), list(parameter_types) from duckdb_functions() group by 1 order by 1"
    for name, signatures in db.execute(overloads).fetchall():
        if name not in functions.SCALAR:
            continue
        tries = sorted({f'"{name}"({", ".join(map(column_for, kinds)) or "s"})' for kinds in signatures}, reverse=True)
        for call in tries:
            try:
                db.execute(f"from t where ({call})::varchar is distinct from 'x'").fetchall()
                break
            except duckdb.Error:
                continue
        yield call


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    def project(hostile):
        rows = [f"select 0 as owner, {', '.join(f'{good} as {name}' for name, good, _ in COLUMNS.values())}"]
        for at in (0, 1):
            values = (f"({bad[at] if hostile else good})::{kind}" for kind, (_, good, bad) in COLUMNS.items())
            rows.append(f"select {at + 1}, {', '.join(values)}")
        files = {
            "shelduck.yaml": "tables: {t: {files: t.parquet}, owners: {files: owners.parquet}}",
            "semantic/t.yaml": "tables: {t: {references: {owners: {owner: id}}}}",
            # A filter that is a join is the one that a pushed condition overtakes.
            "policies.yaml": "roles: {r: {tables: {owners: {rows: shown}, t: {follows: owners}}}}",
            "t.parquet": " union all ".join(rows),
            "owners.parquet": "from (values (0, true), (1, false), (2, false), (3, true)) v(id, shown)",
        }
        return shelduck.open(write(tmp_path_factory.mktemp("sweep"), files)).session("r")

    return project(False), project(True)


def test_no_function_fails_on_a_hidden_row(sessions):
    answered = 0
    for call in calls():
        seen = []
        for session in sessions:
            try:
                seen.append(session.sql(f"select count(*) from t where ({call})::varchar is distinct from 'x'").rows)
            except shelduck.ShelduckError as error:
                seen.append(str(error))
        assert seen[0] == seen[1], call
        answered += seen[0] == [(1,)]
    assert answered > len(functions.SCALAR) * 0.6


@pytest.mark.parametrize("call", ["regexp_full_match('a', s)", "hamming(s, 'ab')", "l <-> l"])
def test_hidden_values_left_in_a_vector_raise_nothing(tmp_path, call):
    """A filtered vector still holds its dictionary and its lists' elements, and these functions visit them all."""
    rows = "i % 2 as owner, if(i % 2 = 0, 'a' || i % 9, '(SECRET') as s, if(i % 2 = 0, [1e0], [null, 2]) as l"
    files = {
        "shelduck.yaml": "tables: {t: {files: t.parquet}}",
        "policies.yaml": "roles: {r: {tables: {t: {rows: owner = 0}}}}",
        "t.parquet": f"select {rows} from range(20000) t(i)",
    }
    session = shelduck.open(write(tmp_path, files)).session("r")
    assert session.sql(f"select count({call}) from t").rows == [(10_000,)]
    assert session.stream(f"select {call} from t").read_all().num_rows == 10_000
