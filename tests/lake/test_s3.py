import pytest

import shelduck
from shelduck.engine.cost import TooLarge
from tests.support import bag, write

ROWS = """SELECT i AS id, md5(i::VARCHAR) AS wide, DATE '2026-01-01' + (i % 5)::INTEGER AS date,
          ['a', 'b c'][i % 2 + 1] AS shop FROM range(20000) t(i)"""
DAY = "SELECT count(*), max(wide) FROM t WHERE date = '2026-01-02'"


@pytest.fixture
def opened(tmp_path, db, sources, name):
    def opened(keys=("date",), policies=None, **settings):
        db.execute(f"COPY ({ROWS}) TO 's3://lake/{name}/t' (FORMAT parquet, PARTITION_BY ({', '.join(keys)}))")
        tables = {"t": {"files": f"s3://lake/{name}/t/**/*.parquet", "partition": list(keys)}}
        write(tmp_path, {"shelduck.yaml": {"sources": sources, "tables": tables, **settings}})
        return shelduck.open(write(tmp_path, {"policies.yaml": policies} if policies else {}))

    return opened


def test_a_day_lists_one_prefix_and_a_misspelling_none(opened, proxy):
    with opened() as project, project.session() as session:
        session.sql(DAY)
        proxy.requests.clear()
        with pytest.raises(shelduck.QueryError, match="wde"):
            session.sql("SELECT wde FROM t")
        assert proxy.requests == []
        session.sql(DAY)
        assert len(proxy.requests) == 1 and "date=2026-01-02/" in proxy.requests[0]


@pytest.mark.parametrize("keys", [("date",), ("shop", "date")])
def test_pruning_loses_no_row(opened, db, keys):
    conditions = ["date > '2026-01-03'", "date IN ('2026-01-01', '1900-01-01')", "shop = 'b c' AND day(date) = 2"]
    conditions += ["shop = 'a' OR date = '2026-01-02'", "NOT date = '2026-01-02'", "shop = 'a'", "date IS NULL"]
    with opened(keys) as project, project.session() as session:
        for where in conditions:
            query = f"SELECT date, shop, sum(id) FROM {{}} WHERE {where} GROUP BY ALL"
            assert bag(session.sql(query.format("t")).rows) == bag(db.sql(query.format(f"({ROWS})")).fetchall()), where


def test_a_new_partition_and_a_rewritten_object_are_seen_at_once(opened, db, name):
    query = "SELECT sum(id) FROM t WHERE date = '2027-05-05'"
    with opened() as project, project.session() as session:
        assert session.sql(query).rows == [(None,)]
        for value in (1, 2):
            db.execute(f"COPY (SELECT {value}::BIGINT AS id) TO 's3://lake/{name}/t/date=2027-05-05/0.parquet'")
            assert session.sql(query).rows == [(value,)]


def test_bytes_are_counted_by_column(opened):
    with opened(limits={"read_size": "300KB"}) as project, project.session() as session:
        assert session.sql("SELECT max(id) FROM t").rows == [(19999,)]
        with pytest.raises(TooLarge, match="fewer columns"):
            session.sql("SELECT max(wide) FROM t")


def test_local_bytes_are_counted_by_column(tmp_path):
    settings = {"tables": {"t": {"files": "t.parquet"}}, "limits": {"read_size": "300KB"}}
    with shelduck.open(write(tmp_path, {"shelduck.yaml": settings, "t.parquet": ROWS})) as project:
        assert project.session().sql("SELECT max(id) FROM t").rows == [(19999,)]
        with pytest.raises(TooLarge):
            project.session().sql("SELECT max(wide) FROM t")


def test_the_disk_cache_outlives_the_project_and_survives_damage(opened, tmp_path, proxy):
    with opened() as project:
        rows = project.session().sql(DAY).rows
    for damaged in (False, True):
        for file in tmp_path.glob(".shelduck/ranges/*/*") if damaged else ():
            file.write_bytes(file.read_bytes()[::-1])
        proxy.requests.clear()
        with shelduck.open(tmp_path) as project:
            assert project.session().sql(DAY).rows == rows
        assert any(".parquet" in request for request in proxy.requests) == damaged


def test_a_memory_cache_leaves_no_data_on_disk(opened, tmp_path):
    with opened(cache="memory") as project:
        project.session().sql(DAY)
    assert not [*tmp_path.glob(".shelduck/ranges"), *tmp_path.glob(".shelduck/schema*")]


def test_broken_replies_and_bad_credentials_name_the_source(opened, proxy, monkeypatch):
    policies = {"roles": {"r": {"tables": {"t": {"rows": "id > 0"}}}}}
    with opened(policies=policies) as project, project.session(role="r") as session:
        session.sql("SELECT max(date) FROM t WHERE date = '2026-01-02'")
        proxy.cut = True
        with pytest.raises(shelduck.SourceError, match="source lake"):
            session.sql(DAY)
        proxy.cut = False
        with monkeypatch.context() as patch, pytest.raises(shelduck.SourceError, match=r"source lake.*credentials"):
            patch.setenv("AWS_SECRET_ACCESS_KEY", "outdated")
            session.sql(DAY)
        assert session.sql(DAY).rows[0][0] == 4000


def test_a_lone_partition_gives_its_key(opened):
    with opened() as project:
        assert project.session().sql("SELECT max(date)::VARCHAR FROM t WHERE date < '2026-01-02'").rows == [
            ("2026-01-01",)
        ]


def test_csv_is_read_from_s3(tmp_path, server, sources, name):
    server.s3.put_object(Bucket="lake", Key=f"{name}/codes.csv", Body=b"code,n\n007,1\n010,2\n")
    write(tmp_path, {"shelduck.yaml": {"sources": sources, "tables": {"t": {"files": f"s3://lake/{name}/codes.csv"}}}})
    with shelduck.open(tmp_path) as project:
        assert project.session().sql("FROM t").rows == [("007", 1), ("010", 2)]


def test_raw_paths_stay_within_the_scope(opened, name):
    with opened(policies={"roles": {"r": {"tables": "all", "raw_paths": True}}}) as project:
        session = project.session(role="r")
        assert session.sql(f"SELECT count(*) FROM read_parquet('s3://lake/{name}/t/*/*.parquet')").rows == [(20000,)]
        with pytest.raises(shelduck.Refused):
            session.sql("FROM read_parquet('s3://lake/other/*.parquet')")


def test_a_sort_larger_than_memory_spills(tmp_path, db, sources, name):
    url = f"s3://lake/{name}/big.parquet"
    db.execute(f"COPY (SELECT i, repeat(chr(97 + (i % 26)::INTEGER), 200) AS pad FROM range(2000000) t(i)) TO '{url}'")
    settings = {"sources": sources, "tables": {"t": {"files": url}}, "limits": {"memory": "256MB", "threads": 2}}
    with shelduck.open(write(tmp_path, {"shelduck.yaml": settings})) as project, project.session() as session:
        assert session.sql("CREATE TEMP TABLE sorted AS FROM t ORDER BY hash(i)").rows == [(2000000,)]


@pytest.mark.parametrize("values", [("10", "NULL", "9"), ("NULL", "10", "NULL")])
def test_a_column_that_is_empty_in_some_files_keeps_its_type(tmp_path, db, sources, name, values):
    for k, value in enumerate(values):
        db.execute(f"COPY (SELECT 'x' AS a, {value} AS n) TO 's3://lake/{name}/t/k={k}/0.csv'")
    tables = {"t": {"files": f"s3://lake/{name}/t/*/*.csv", "partition": "k"}}
    with shelduck.open(write(tmp_path, {"shelduck.yaml": {"sources": sources, "tables": tables}})) as project:
        session = project.session()
        assert [session.sql(f"SELECT n FROM t WHERE k = {k}").rows for k in (0, 1, 2)] == [
            [(None if value == "NULL" else int(value),)] for value in values
        ]
