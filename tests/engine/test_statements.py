from pathlib import Path

import pytest
import yaml

import shelduck
from tests.engine.clinic import as_the_nurse_sees_it
from tests.support import bag

CASES = yaml.safe_load(Path(__file__).with_name("statements.yaml").read_text(encoding="utf-8"))


def steps(case):
    return case if isinstance(case, list) else [case]


def outcome(worlds, case):
    """What the nurse gets, once it is known to be the same in both worlds and to show nothing hidden."""
    seen = []
    for project in worlds:
        with project.session("nurse", {"ward": "a"}) as session:
            try:
                result = [session.sql(sql.replace("{dir}", str(project.root))) for sql in steps(case)][-1]
                seen.append((result.columns, bag(result.rows)))
            except shelduck.ShelduckError as error:
                seen.append(str(error).replace(str(project.root), "{dir}"))
        assert not (project.root / "out.csv").exists()
    assert seen[0] == seen[1]
    for word in ("SECRET", "payroll", "passport", "doctor"):
        assert word in str(case) or word not in str(seen[0])
    return seen[0]


@pytest.mark.parametrize("case", CASES["same"], ids=str)
def test_gives_what_a_filtered_copy_gives(worlds, case):
    oracle = as_the_nurse_sees_it()
    for sql in steps(case):
        rows = oracle.execute(sql).fetchall()
    assert outcome(worlds, case) == ([column[0] for column in oracle.description], bag(rows))


@pytest.mark.parametrize("case", CASES["refused"], ids=str)
def test_is_refused(worlds, case):
    assert isinstance(outcome(worlds, case), str)


@pytest.mark.parametrize("case", CASES["blind"], ids=str)
def test_does_not_depend_on_hidden_data(worlds, case):
    assert outcome(worlds, case)


def test_the_catalog_lists_what_the_role_sees(nurse):
    nurse.sql("create temp table mine as select 1 as n")
    assert nurse.sql("show tables").rows == [("drugs",), ("mine",), ("patients",), ("readings",), ("visits",)]
    sql = "select column_name from information_schema.columns where table_name = 'patients' order by ordinal_position"
    assert nurse.sql(sql).rows == [("id",), ("ward",), ("name",), ("phone",)]


@pytest.mark.parametrize(
    ("sql", "hint"),
    [("from vists", "visits"), ("select nme from patients", "name"), ("select lowr('a')", "lower")],
)
def test_an_error_offers_the_nearest_name(nurse, sql, hint):
    with pytest.raises(shelduck.ShelduckError, match=hint):
        nurse.sql(sql)


def test_only_an_unrestricted_role_gets_duckdbs_plan(nurse, chief):
    sql = "explain select sum(pulse) from readings where day = '2026-03-01'"
    assert nurse.sql(sql).rows == [("readings", "rows filtered", 1)]
    assert "parquet" in str(chief.sql(sql).rows).lower()


def test_raw_paths_reach_declared_data_and_nothing_else(chief, worlds):
    root = worlds[0].root
    assert chief.sql(f"select count(*) from read_parquet('{root}/data/readings/*/*.parquet')").rows == [(240,)]
    assert chief.sql(f"select count(*) from '{root}/data/drugs.parquet'").rows == [(4,)]
    for path in (f"'{root}/policies.yaml'", f"'{root}/data/readings/../../a.csv'", f"'{root}' || '/policies.yaml'"):
        with pytest.raises(shelduck.Refused):
            chief.sql(f"from read_csv({path})")


def test_a_join_does_not_reach_below_a_limit(chief):
    sql = "select count(*) from (from visits limit 10) a join (from visits where id = 207) b using (patient_id)"
    assert chief.sql(sql).rows == [(1,)]
