import subprocess
import sys
import time

import pytest

from shelduck import ConfigError
from shelduck.config import load
from tests.support import write

TABLE = "tables:\n  t: {files: t.csv}\n"


def bomb(merge):
    lines = ["a0: &a0 {x: y}"]
    for at in range(1, 30):
        members = ", ".join([f"*a{at - 1}"] * 9)
        lines.append(f"a{at}: &a{at} {{<<: [{members}]}}" if merge else f"a{at}: &a{at} [{members}]")
    return lines


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"shelduck.yaml": "\n\ntabels: {}"}, "shelduck.yaml:3: unknown key tabels. Did you mean tables"),
        ({"shelduck.yaml": "tables:\n  t:\n    file: a"}, "shelduck.yaml:3: unknown key file. Did you mean files"),
        ({"shelduck.yaml": "sources:\n  a: {type: postgre}"}, ":2: unknown type postgre. Did you mean postgres"),
        ({"shelduck.yaml": "sources:\n  a: {type: mysql}"}, ":2: a needs url"),
        ({"shelduck.yaml": "sources:\n  db: {type: sqlite, path: a}\ntables:\n  t: {table: dbb.t}"}, ":4: .*mean db"),
        ({"shelduck.yaml": TABLE + "  t: {files: b}"}, ":3: t appears twice"),
        ({"shelduck.yaml": TABLE + "  T: {files: b}"}, ":3: T and t are the same name"),
        ({"shelduck.yaml": "tables:\n  t: {files: a, types: {x: money}}"}, ":2: x must be text, integer"),
        ({"shelduck.yaml": "timezone: Europe/Pariss"}, ":1: unknown time zone .* Europe/Paris"),
        ({"shelduck.yaml": "limits:\n  partitions: 1,000"}, ":2: partitions must be a whole number"),
        ({"shelduck.yaml": "tables:\n\tt: {}"}, ":2: not valid YAML.*not tabs"),
        ({"shelduck.yaml": "timezone:\xa0UTC\ncache: disk"}, "no-break"),
        ({"shelduck.yaml": TABLE + "---\n" + TABLE}, ":3: not valid YAML"),
        ({"shelduck.yaml": "timezone: é".encode("latin-1")}, "Save it as UTF-8"),
        ({"shelduck.yaml": "tables: " + "[" * 100_000}, ":1: .*nest"),
        ({"shelduck.yaml": "tables: " + "[" * 50 + "]" * 50}, "nested more than 40"),
        ({"shelduck.yaml": "tables: &a {t: {paths: *a, <<: *a}}"}, "shelduck.yaml:1"),
        (
            {"shelduck.yaml": "tables:\n" + "".join(f"  {line}\n" for line in bomb(True)).replace("x: y", "files: y")},
            "aliases",
        ),
        ({"shelduck.yaml": "\n".join(bomb(False))}, "unknown key a0"),
        ({"shelduck.yaml": "tables:\n  t: {files: '${UNSET_NAME}'}"}, ":2: The environment variable UNSET_NAME"),
        (
            {"policies.yaml": "roles:\n  r:\n    tables:\n      t:\n        rows:\n"},
            "policies.yaml:5: rows has no value",
        ),
        ({"policies.yaml": "roles:\n  r:\n    tools: {crm: all}"}, "policies.yaml:3: unknown mcp source crm"),
        ({"policies.yaml": ""}, "no role is defined"),
        ({"policy.yaml": "roles: {}"}, "Rename it to policies.yaml"),
        (
            {f"semantic/{name}.yaml": "metrics:\n  m: {table: t, sql: count(*)}" for name in "ab"},
            "semantic/b.yaml:2: m is already in semantic/a.yaml:2",
        ),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, files, message):
    with pytest.raises(ConfigError, match=message):
        load(write(tmp_path, {"shelduck.yaml": TABLE} | files))


def test_text_stays_text(tmp_path):
    text = "\ufefftables:\r\n  NO: &base {files: 007, nulls: [no, 1.10, 2024-01-05]}\r\n  b: {<<: *base, tidy: off}"
    tables = load(write(tmp_path, {"shelduck.yaml": text.encode()})).settings.tables
    assert (tables["NO"].files, tables["b"].nulls, tables["b"].tidy) == ("007", ("no", "1.10", "2024-01-05"), False)


def test_accents_in_a_policy_are_composed(tmp_path):
    policies = "roles: {r: {tables: {t: {rows: a <> 'e\u0301'}}}}"
    config = load(write(tmp_path, {"shelduck.yaml": TABLE, "policies.yaml": policies}))
    assert config.policies.roles["r"].tables["t"].rows == "a <> 'é'"


def cached(root, files):
    write(root, files)
    time.sleep(0.03)  # what was only just written is not cached
    return load(root)


def test_a_later_start_parses_no_yaml(tmp_path):
    cached(tmp_path, {"shelduck.yaml": TABLE})
    code = f"import sys, shelduck; shelduck.open({str(tmp_path)!r}); print({{'yaml', 'boto3'}} & {{*sys.modules}})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_cache_follows_the_files_and_survives_damage(tmp_path):
    cached(tmp_path, {"shelduck.yaml": TABLE})
    assert list(cached(tmp_path, {"shelduck.yaml": TABLE.replace(" t:", " u:")}).settings.tables) == ["u"]
    assert list(cached(tmp_path, {"policies.yaml": "roles: {r: {}}"}).policies.roles) == ["r"]
    (tmp_path / ".shelduck/project.json").write_text('{"stamps": 3')
    assert list(load(tmp_path).policies.roles) == ["r"]


def test_variables_are_read_again_and_secrets_are_not_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDER", "one")
    monkeypatch.setenv("DATABASE", "postgresql://ann:hunter2@127.0.0.1/db")
    text = "sources:\n  db: {type: postgres, url: '${DATABASE}'}\ntables:\n  t: {files: '${FOLDER}/t.csv'}"
    assert cached(tmp_path, {"shelduck.yaml": text}).settings.tables["t"].files == "one/t.csv"
    assert "hunter2" not in (tmp_path / ".shelduck/project.json").read_text()
    monkeypatch.setenv("FOLDER", "two")
    monkeypatch.delenv("DATABASE")
    assert load(tmp_path).settings.tables["t"].files == "two/t.csv"
