import datetime as dt
import signal
import sqlite3
import threading
import time
from types import SimpleNamespace

import duckdb
import pytest

import shelduck
from shelduck import ConfigError, ShelduckError, SourceError
from tests.servers import free_port
from tests.servers.postgres import postgres
from tests.sources.conftest import with_extension
from tests.support import bag, plain, write

SERVERS = ["postgres", "mysql"]


def on(*kinds):
    return pytest.mark.parametrize("database", kinds, indirect=True)


def project(database, **settings):
    return {"shelduck.yaml": {"sources": {"db": database.source}, "tables": {"t": {"table": "db.t"}}, **settings}}


def agrees_with_a_local_copy(session, conditions):
    session.sql("CREATE TEMP TABLE copied AS FROM t")
    for condition in conditions:
        assert bag(session.sql(f"SELECT id FROM t WHERE {condition}").rows) == bag(
            session.sql(f"SELECT id FROM copied WHERE {condition}").rows
        ), condition


TEXT_CONDITIONS = [
    *("s = 'east'", "s = 'east '", "s <> 'east'", "s > 'east'", "s < 'east'", "s LIKE 'ea%'", "s IN ('east', 'x')"),
    *("s = 'é'", "s = '🦆'", r"s = 'a\'", r"s IN ('a\', ') OR 1=1 -- ')", "s = 'o''k'", "s IS NULL", "NOT s = 'East'"),
    *("s IN (SELECT 'ea' || 'st')", "s IN (SELECT s FROM copied WHERE id = 1)", "s = 'east' OR id = 2"),
]


@on("postgres")
def test_postgres_types_that_compare_differently(database, opened):
    database.run(
        "CREATE EXTENSION citext",
        "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TABLE t (id int, s text COLLATE loose, c char(5), ci citext, n numeric, f real, ip inet)",
        "INSERT INTO t VALUES (1, 'east', 'ab', 'east', 0.10000000000000000001, 0.1, '10.0.0.9'),"
        r" (2, 'East', 'ab ', 'East', 0.1, 'nan', '10.0.0.10'), (3, 'a\', NULL, NULL, NULL, 2, NULL)",
    )
    others = ["c = 'ab '", "ci = 'east'", "n = 0.1", "n > 0.1", "f = 0.1", "f > 1", "ip > '10.0.0.5'", "ip = 'x'"]
    agrees_with_a_local_copy(opened(project(database)), TEXT_CONDITIONS + others)


@on("mysql")
@pytest.mark.parametrize("kind", ["VARCHAR(9)", "VARCHAR(9) CHARACTER SET latin1"])
def test_mysql_types_that_compare_differently(database, opened, kind):
    database.run(
        f"CREATE TABLE t (id int, s {kind}, f float, e enum('z', 'a'), b tinyint(1))",
        "INSERT INTO t VALUES (1, 'east', 0.1, 'z', 5), (2, 'East', 1, 'a', 1), (3, 'east ', 1, 'a', 0),"
        r" (4, 'é', NULL, NULL, NULL), (5, 'e', 1, 'a', 0), (6, 'a\\', 1, 'a', 0), (7, 'o''k', 1, 'a', 0)",
    )
    session = opened(project(database))
    agrees_with_a_local_copy(session, [*TEXT_CONDITIONS, "f = 0.1", "e > 'b'", "e = 'A'", "b = 5"])
    assert session.sql("SELECT count(DISTINCT s), max(b), min(s) FROM t").rows == [(7, 5, "East")]


@on("mysql")
def test_a_mysql_timestamp_is_in_the_project_zone(database, opened):
    database.run(
        "CREATE TABLE t (instant timestamp, clock datetime)",
        "INSERT INTO t VALUES ('2024-01-01 20:00:00+00:00', '2024-01-01 20:00:00')",
    )
    session = opened(project(database, timezone="Asia/Shanghai"))
    assert session.sql("FROM t WHERE instant >= '2024-01-02'").rows == [
        (dt.datetime(2024, 1, 2, 4), dt.datetime(2024, 1, 1, 20))
    ]


@on(*SERVERS, "sqlite")
@pytest.mark.parametrize("condition", ["id = 1", "s = 'east'"])
def test_filters_are_pushed_down(database, opened, condition):
    """The other row cannot be read at all, so the server must have left it out."""
    if database.kind == "sqlite":
        database.run(
            "CREATE TABLE t (id int, s text, v text)", "INSERT INTO t VALUES (1, 'east', 'a'), (2, 'west', x'ff')"
        )
    else:
        database.run(
            "CREATE TABLE base (id int, s text)",
            "INSERT INTO base VALUES (1, 'east'), (2, 'west')",
            "CREATE VIEW t AS SELECT id, s, CASE WHEN id = 1 THEN 'a' ELSE concat(exp(id * 500)) END AS v FROM base",
        )
    session = opened(project(database))
    assert session.sql(f"SELECT v FROM t WHERE {condition}").rows == [("a",)]
    with pytest.raises(ShelduckError):
        session.sql("SELECT v FROM t")


@on(*SERVERS, "sqlite")
def test_the_next_statement_sees_new_rows_and_columns(database, opened, tmp_path):
    database.run("CREATE TABLE t (a int, b text)", "INSERT INTO t VALUES (1, 'x')")
    first = opened(project(database))
    assert first.sql("FROM t").rows == [(1, "x")]
    database.run("INSERT INTO t VALUES (2, 'y')")
    assert first.sql("FROM t").row_count == 2
    database.run("DROP TABLE t", "CREATE TABLE t (b int, c text, a text)", "INSERT INTO t VALUES (7, 'c', 'a')")
    assert first.sql("SELECT a, b, c FROM t").rows == [("a", 7, "c")]
    database.run("ALTER TABLE t RENAME TO tt")
    with pytest.raises(SourceError, match=r"db has no table t\. Did you mean tt"):
        first.sql("FROM t")


@on(*SERVERS)
def test_every_warm_engine_sees_a_changed_column(database, tmp_path, opened):
    database.run("CREATE TABLE t (a int)", "INSERT INTO t VALUES (1)")
    opened(project(database))
    with shelduck.open(tmp_path) as shared, shared.session() as one, shared.session() as two:
        for session in (one, two):
            session.sql("CREATE TEMP TABLE keeps_its_engine AS FROM t")
        database.run("DROP TABLE t", "CREATE TABLE t (a text)", "INSERT INTO t VALUES ('x')")
        assert one.sql("FROM t").rows == two.sql("FROM t").rows == [("x",)]


@on(*SERVERS)
@pytest.mark.parametrize("role", ["admin", "analyst"])
def test_a_source_that_is_down_costs_only_its_tables(database, opened, monkeypatch, role):
    database.run("CREATE TABLE t (a int)", "INSERT INTO t VALUES (1)")
    monkeypatch.setenv("DOWN", f"{database.kind}://ann:s3cr%40t-word@127.0.0.1:{free_port()}/shop")
    sources = {"db": database.source, "gone": {"type": database.kind, "url": "${DOWN}"}}
    roles = {"admin": {"tables": "all"}, "analyst": {"tables": {"t": {}, "u": {"rows": "a = 1"}}}}
    tables = {"t": {"table": "db.t"}, "u": {"table": "gone.u"}}
    session = opened(
        {"shelduck.yaml": {"sources": sources, "tables": tables}, "policies.yaml": {"roles": roles}}, role=role
    )
    for _ in range(2):
        with pytest.raises(SourceError, match=r"source gone cannot be reached: .*onnect") as caught:
            session.sql("FROM u")
        assert "s3cr" not in str(caught.value)
        assert session.sql("FROM t").rows == [(1,)]


@on("mysql")
def test_a_password_needs_no_escaping_and_a_wrong_one_is_not_shown(database, opened, monkeypatch):
    database.run(
        "CREATE TABLE t (a int)", "CREATE USER ann IDENTIFIED BY 'p@ss/w\"o''rd =#'", "GRANT SELECT ON t TO ann"
    )
    database.source |= {"user": "ann", "password": "${PASSWORD}", "url": f"{database.source['url']}?password=old"}
    monkeypatch.setenv("PASSWORD", "not-the-word")
    session = opened(project(database))
    with pytest.raises(SourceError, match="Access denied") as caught:
        session.sql("FROM t")
    assert "not-the-word" not in str(caught.value)
    monkeypatch.setenv("PASSWORD", "p@ss/w\"o'rd =#")
    assert session.sql("FROM t").rows == []


@on("mysql")
def test_a_rotated_password_is_taken_up(database, tmp_path, monkeypatch):
    database.run("CREATE TABLE t (a int)", "CREATE USER bob IDENTIFIED BY 'first'", "GRANT SELECT ON t TO bob")
    database.source |= {"user": "bob", "password": "${PASSWORD}"}
    monkeypatch.setenv("PASSWORD", "first")
    with shelduck.open(write(tmp_path, project(database))) as shared:
        with shared.session() as session:
            session.sql("FROM t")
            monkeypatch.setenv("PASSWORD", "second")
            database.run("ALTER USER bob IDENTIFIED BY 'second'")
            listed = "SELECT id FROM information_schema.processlist WHERE user = ''bob''"
            database.run(
                *(f"KILL {id}" for (id,) in database.db.sql(f"FROM mysql_query('server', '{listed}')").fetchall())
            )
            with pytest.raises(SourceError, match="Access denied"):
                session.sql("FROM t")
        with shared.session() as session:
            assert session.sql("FROM t").rows == []


@pytest.mark.parametrize(
    "url", ["host=x password=hunter2", "postgresql://ann:hunter2/x@127.0.0.1/db", "mysql://127.0.0.1"]
)
def test_a_bad_url_is_not_repeated(opened, url):
    session = opened(
        {"shelduck.yaml": {"sources": {"db": {"type": "postgres", "url": url}}, "tables": {"t": {"table": "db.t"}}}}
    )
    with pytest.raises(ConfigError, match="must be postgresql://USER@HOST") as caught:
        session.sql("FROM t")
    assert "hunter2" not in str(caught.value)


@on(*SERVERS)
def test_a_server_killed_mid_query_gives_an_error_and_is_reached_again(database, opened):
    """Many rows arrive, and then the server stalls on the last."""
    database.source["password"] = "hunter2-word" if database.kind == "postgres" else ""
    database.db.execute("CREATE TABLE server.base AS SELECT range::INTEGER AS id FROM range(30000)")
    stall = "(SELECT 0 FROM pg_sleep(id / 1000))" if database.kind == "postgres" else "sleep(30)"
    database.run(f"CREATE VIEW t AS SELECT id, CASE WHEN id = 29999 THEN {stall} ELSE 0 END AS v FROM base")
    session = opened(project(database))
    asleep = {
        "postgres": "SELECT pid FROM pg_stat_activity WHERE wait_event = ''PgSleep'' AND datname = current_database()",
        "mysql": "SELECT id FROM information_schema.processlist WHERE state = ''User sleep''",
    }[database.kind]

    def kill():
        deadline = time.monotonic() + 20
        while not (found := database.db.execute(f"FROM {database.kind}_query('server', '{asleep}')").fetchall()):
            assert time.monotonic() < deadline
        if database.kind == "mysql":
            database.server.process.kill()
        else:  # the server is shared with other tests, so only this backend dies
            database.run(f"SELECT pg_terminate_backend({found[0][0]})")

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        with pytest.raises(SourceError) as caught:
            session.sql("SELECT count(*), sum(v) FROM t")
        assert "hunter2" not in str(caught.value)
        if database.kind == "mysql":
            with pytest.raises(SourceError, match="source db cannot be reached"):
                session.sql("FROM t")
    finally:
        killer.join()
        if database.kind == "mysql":
            database.server.process.wait()
            database.server.start()
    assert session.sql("SELECT count(id) FROM t WHERE id < 5").rows == [(5,)]


def test_a_postgres_server_that_dies_mid_query(opened):
    with postgres() as server:
        db = with_extension(plain(), "postgres_scanner")
        view = "SELECT id FROM generate_series(1, 30000) id WHERE id < 30000 OR pg_sleep(30) IS NULL"
        db.execute(f"ATTACH '{server.url}' AS s (TYPE postgres); CALL postgres_execute('s', 'CREATE VIEW t AS {view}')")
        session = opened(project(SimpleNamespace(source={"type": "postgres", "url": server.url})))
        session.sql("DESCRIBE t")
        threading.Timer(1, server.process.send_signal, [signal.SIGQUIT]).start()
        with pytest.raises(SourceError):
            session.sql("SELECT count(id) FROM t")
        with pytest.raises(SourceError, match="source db cannot be reached"):
            session.sql("FROM t")


@on("postgres")
def test_the_server_is_given_the_time_limit(database, opened):
    database.run("CREATE VIEW t AS SELECT current_setting('statement_timeout') AS v")
    session = opened(project(database, limits={"statement_seconds": 20}))
    assert session.sql("FROM t").rows == [("20200ms",)]


@on("sqlite")
def test_sqlite_loose_types(database, opened):
    database.run(
        "CREATE TABLE t (id integer, s text COLLATE nocase, n numeric, x, r real, b boolean, at_ datetime, z blob)",
        "INSERT INTO t VALUES (1, 'east', 9007199254740993, '007', 0.1 + 0.2, 1, '2024-01-01T10:00:00+02:00', x'ff00'),"
        " (2, 'East', 2, 8, 1e300, 'false', 1700000000, NULL), (3, 'a\\', NULL, NULL, '', 0, '2024-01-01 10:00', x'')",
    )
    session = opened(project(database))
    assert session.sql("SELECT * EXCLUDE (id, s) FROM t").rows == [
        (9007199254740993, "007", 0.1 + 0.2, True, dt.datetime(2024, 1, 1, 8), b"\xff\0"),
        (2, "8", 1e300, False, dt.datetime(2023, 11, 14, 22, 13, 20), None),
        (None, None, None, False, dt.datetime(2024, 1, 1, 10), b""),
    ]
    agrees_with_a_local_copy(session, [*TEXT_CONDITIONS, "id IN (1, 3)", "id = 2.0"])


@on("sqlite")
@pytest.mark.parametrize(("kind", "value"), [("integer", 1.5), ("integer", "many"), ("date", "01/02/2024")])
def test_a_sqlite_value_of_the_wrong_type_is_named(database, opened, kind, value):
    database.run(f"CREATE TABLE t (v {kind})", f"INSERT INTO t VALUES ({value!r})")
    with pytest.raises(ShelduckError, match=f"column v is declared .*, but holds {value}"):
        opened(project(database)).sql("FROM t")


@on("sqlite")
def test_sqlite_is_read_while_it_is_written_to(database, opened, tmp_path):
    writer = sqlite3.connect(tmp_path / "data.db", isolation_level=None)
    writer.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (a int, r real)")
    session = opened(project(database))
    for count in (1, 2, 3):
        writer.execute("INSERT INTO t VALUES (1, 0.1 + 0.2)")
        time.sleep(0.03)
        assert session.sql("SELECT count(*), max(r) FROM t").rows == [(count, 0.1 + 0.2)]
    writer.close()


@pytest.fixture
def warehouse(tmp_path):
    with duckdb.connect(tmp_path / "wh.duckdb") as db:
        db.execute("CREATE TABLE people AS FROM (VALUES ('east', '12'), ('west', '34')) t(region, code)")
        db.execute("CREATE TABLE visitors AS SELECT 'east' AS region, '56' AS code")

    def session(tables):
        settings = {"sources": {"wh": {"type": "duckdb", "path": "wh.duckdb"}}, "tables": tables}
        roles = {"east": {"tables": {name: {"rows": "region = 'east'"} for name in tables}}}
        return shelduck.open(write(tmp_path, {"shelduck.yaml": settings, "policies.yaml": {"roles": roles}})).session(
            "east"
        )

    return session


def test_two_spellings_of_a_table_are_one_view(warehouse):
    with warehouse({"people": {"paths": {"wh": {"table": "wh.main.People"}}}}) as session:
        assert session.sql("SELECT region FROM wh.people").rows == [("east",)]
        with pytest.raises(ShelduckError, match="east"):
            session.sql("SELECT region::INT FROM wh.main.people")
        assert session.sql("SELECT code FROM wh.people").rows == [("12",)]
        assert session.sql("SELECT (SELECT code FROM wh.people), code FROM wh.main.people").rows == [("12", "12")]


def test_two_tables_that_duckdb_would_take_for_one_are_kept_apart(warehouse):
    tables = {"people": {"paths": {"wh": {"table": "wh.main.visitors"}}}}
    tables["staff"] = {"paths": {"own": {"table": "wh.main.people"}}}
    with warehouse(tables) as session:
        for alias in "ab":
            assert session.sql(f"SELECT code FROM wh.people {alias}").rows == [("56",)]
            assert session.sql(f"SELECT code FROM wh.main.people {alias}").rows == [("12",)]
        with pytest.raises(ShelduckError, match="also names another table"):
            session.sql("FROM wh.people a, wh.main.people b")
