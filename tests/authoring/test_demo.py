import datetime as dt
import re
import shlex

import pytest

import shelduck
from shelduck.authoring.check import check
from shelduck.authoring.demo import write_demo
from shelduck.cli import main


def test_the_demo_is_sound_and_runs_up_to_today(tmp_path):
    today = dt.date(2028, 2, 29)
    write_demo(tmp_path, today)
    assert check(tmp_path).findings == []
    with shelduck.open(tmp_path) as project, project.session("admin", now=today) as admin:
        assert admin.sql("select max(ordered_at)::date from orders").rows == [(today,)]
        early = "from orders join customers c on c.id = customer_id where ordered_at < signed_up_on"
        assert admin.sql(early).row_count == 0
        first, second, _ = (revenue for _, revenue in admin.ask("revenue by year").result.rows)
        assert second > first
        for question in ("Which enterprise customers have not ordered in 90 days?", "上个月哪天最忙"):
            answer = admin.ask(question)
            assert answer.source == "verified" and answer.result.row_count
        with project.session("analyst", now=today) as analyst:
            assert {region for region, _ in analyst.ask("各地区的销售额").result.rows} == {"east", "south"}


def test_what_it_suggests_works(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "my demo"]) == 0
    suggested = re.findall(r"^  shelduck (?!chat)(.*)", capsys.readouterr().err, re.MULTILINE)
    assert len(suggested) > 3
    for command in suggested:
        assert main(shlex.split(command)) == 0, command


def test_a_second_run_brings_the_data_up_to_date_and_keeps_edits(tmp_path):
    write_demo(tmp_path, dt.date(2026, 1, 1))
    (tmp_path / "policies.yaml").write_text("roles: {me: {tables: all}}")
    (tmp_path / "data/mine.csv").write_text("a\n1\n")
    assert write_demo(tmp_path, dt.date(2026, 6, 1)) == ["policies.yaml"]
    assert (tmp_path / "data/mine.csv").exists()
    with shelduck.open(tmp_path) as project, project.session("me") as session:
        assert session.sql("select max(day), count(distinct day) from visits").rows == [(dt.date(2026, 6, 1), 70)]


def test_another_folder_is_left_alone(tmp_path):
    (tmp_path / "shelduck.yaml").write_text("tables: {}")
    with pytest.raises(shelduck.ConfigError, match="not a Shelduck demo"):
        write_demo(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["shelduck.yaml"]
