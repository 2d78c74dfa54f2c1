import time

import pytest

import shelduck
from tests.support import write

DAY = "'2026-03-02'"


@pytest.mark.parametrize(
    ("sql", "partitions"),
    [
        (f"from readings where day = {DAY}", 1),
        (f"from readings r where r.day in ({DAY}, '2026-03-09') and pulse > 2", 2),
        (f"from readings where (day = {DAY} and pulse = 1) or (day = '2026-03-03' and pulse = 2)", 2),
        (f"from readings where not (day > {DAY} or pulse = 1)", 2),
        ("from readings where strftime(day, '%a') = 'Mon'", 2),
        ("from readings where day > current_date + 3650", 0),
        (f"with r as (select day as d, sum(pulse) from readings group by all) from r where d = {DAY}", 1),
        (f"from drugs left join readings r on r.id = drugs.id and r.day = {DAY}", 1),
        (f"from drugs left join readings r on r.id = drugs.id where r.day = {DAY}", 1),
        (f"from readings a join readings b on a.day = b.day where a.day = {DAY}", 1),
        (f"from readings a join readings b using (day) where day = {DAY}", 1),
        (f"with readings as (from readings where day = {DAY}) from readings", 1),
        (f"from readings a left join readings b using (day) where day = {DAY}", 1),
        (f"from (select d.*, r.* from drugs d join readings r using (id)) where day = {DAY}", 1),
        (f"select day, count(*) from readings group by day having day = {DAY} and count(*) > 1", 1),
        ("describe readings", 0),
    ],
)
def test_reads_only_what_can_matter(nurse, sql, partitions):
    assert {read.table: read.partitions for read in nurse.explain(sql=sql).plan.tables}["readings"] == partitions


@pytest.mark.parametrize(
    "sql",
    [
        f"from readings where day = {DAY} or pulse = 1",
        f"from readings where not (day = {DAY} and pulse = 1)",
        f"from readings r left join drugs on r.day = {DAY}",
        "from drugs left join readings r on r.id = drugs.id where r.day is null",
        f"from (from readings limit 3) where day = {DAY}",
        f"from readings where day = {DAY} + (random() * 2)::int",
        f"from (select v.*, r.* from visits v join readings r using (id)) where day = {DAY}",
        f"select ward from readings group by ward having max(day) = {DAY}",
        "from readings where day = (select max(day) from readings)",
    ],
)
def test_what_cannot_be_proved_small_is_refused_with_a_predicate_that_works(nurse, sql):
    with pytest.raises(shelduck.Refused, match="12 partitions") as refusal:
        nurse.sql(sql.replace(f"{DAY} +", f"date {DAY} +"))
    assert nurse.sql(f"select count(*) from readings WHERE {str(refusal.value).partition('WHERE')[2]}").rows == [(50,)]


def test_a_schema_that_grew_has_every_column_in_its_widest_type(tmp_path):
    files = {
        "shelduck.yaml": "tables: {t: {files: t, partition: [y, m]}}",
        "t/y=2025/m=01/a.parquet": "select 1 as n",
        "t/y=2025/m=02/a.parquet": "select 2.5::double as n, 'x' as only_here",
        "t/y=2026/m=01/a.parquet": "select 3 as n",
        "t/y=2026/m=01/_SUCCESS": "",
    }
    session = shelduck.open(write(tmp_path, files)).session()
    assert session.sql("select n, only_here, y, m from t where y = 2026").rows == [(3.0, None, 2026, "01")]
    write(tmp_path, {"t/y=2026/m=02/a.parquet": "select 4 as n, true as newest"})
    assert session.sql("select n, newest from t where y = 2026 order by n").rows == [(3.0, None), (4.0, True)]


def test_a_row_filter_on_the_partition_key_prunes_before_the_limit(tmp_path):
    files = {
        "shelduck.yaml": "tables: {t: {files: 't/*/*.parquet', partition: tenant, max_partitions: 1}}",
        "policies.yaml": "roles: {r: {tables: {t: {rows: tenant = $tenant, deny: [tenant]}}}}",
        **{f"t/tenant={name}/a.parquet": f"select {n} as n" for n, name in enumerate(["a", "b%20c", "d"])},
    }
    assert shelduck.open(write(tmp_path, files)).session("r", {"tenant": "b c"}).sql("from t").rows == [(1,)]


def test_require_filter_refuses_an_unfiltered_scan(tmp_path):
    files = {
        "shelduck.yaml": "tables: {t: {files: t, partition: k, require_filter: true}}",
        "t/k=1/a.parquet": "select 5 as n",
    }
    session = shelduck.open(write(tmp_path, files)).session()
    assert session.sql("select n from t where k = 1").rows == [(5,)]
    with pytest.raises(shelduck.Refused, match="WHERE k = '1'"):
        session.sql("from t")


@pytest.mark.parametrize("folder", ["a[1] *", "env=prod", "k=x"])
@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_folder_names_mean_nothing_above_the_project_and_are_decoded_below(tmp_path, folder, ending):
    rows = {"parquet": "select {} as n", "csv": "n\n{}\n"}[ending]
    files = {"shelduck.yaml": "tables: {t: {files: t, partition: [k, 地区]}}"}
    files |= {f"t/k={n}/%E5%9C%B0%E5%8C%BA={v}/a.{ending}": rows.format(n) for n, v in [(1, "a%20b"), (2, "NULL")]}
    session = shelduck.open(write(tmp_path / folder, files)).session()
    result = session.sql("from t order by n")
    assert (result.columns, result.rows) == (["n", "k", "地区"], [(1, 1, "a b"), (2, 2, None)])
    assert session.sql("select n from t where 地区 is null").rows == [(2,)]


def test_a_file_that_joins_the_newest_partition_brings_its_columns(tmp_path):
    files = {"shelduck.yaml": "tables: {t: {files: t, partition: k}}", "t/k=1/a.parquet": "select 1 as n"}
    session = shelduck.open(write(tmp_path, files | {"t/k=2/a.parquet": "select 2 as n"})).session()
    time.sleep(0.05)
    session.sql("from t")
    write(tmp_path, {"t/k=2/b.parquet": "select 3 as n, 4 as late"})
    assert session.sql("select late from t where k = 1").rows == [(None,)]


def test_data_can_be_a_link_that_is_repointed(tmp_path):
    write(tmp_path, {"one.parquet": "select 1", "two.parquet": "select 2", "p/data/.keep": ""})
    (link := tmp_path / "p/data/t.parquet").symlink_to(tmp_path / "one.parquet")
    session = shelduck.open(write(tmp_path / "p", {"shelduck.yaml": "tables: {t: {files: data/*.parquet}}"})).session()
    session.sql("create temp table kept as from t")
    session.sql("create temp view both_ as from kept union all from t")
    link.unlink()
    link.symlink_to(tmp_path / "two.parquet")
    assert session.sql("from both_").rows == [(1,), (2,)]
