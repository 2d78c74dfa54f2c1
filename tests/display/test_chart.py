from xml.etree import ElementTree

import pytest

from shelduck import QueryError
from shelduck.display.chart import chart_of


def test_time_makes_lines_and_other_labels_make_series(rows):
    spec = chart_of(
        rows("select k, date '2026-01-01' + d::int as day, d * 2 n from range(3) t(d), unnest(['a', 'b']) u(k)")
    ).spec
    assert spec["mark"]["type"] == "line"
    assert len(spec["data"]["values"]) == 6
    assert spec["encoding"]["color"]["legend"]["title"] == "k"


def test_measures_of_unlike_size_get_their_own_panels(rows):
    spec = chart_of(rows("from (values ('a', 1000, 900, 0.5), ('b', 800, 700, 0.1)) t(k, sales, cost, rate)")).spec
    assert [{row["series"] for row in panel["data"]["values"]} for panel in spec["vconcat"]] == [
        {"sales", "cost"},
        {"rate"},
    ]


def test_a_null_date_keeps_its_row(rows):
    spec = chart_of(rows("from (values (date '2026-01-01', 1), (date '2026-01-02', 2), (null, 3)) t(day, n)")).spec
    assert [row["x"] for row in spec["data"]["values"]] == ["2026-01-01", "2026-01-02", "NULL"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select 'a'", "0 columns hold quantities"),
        ("select 'a', 1 where false", "0 rows"),
        ("select 'a' k, 1 from range(2)", "share one k"),
        ("select range::text, 1 from range(300)", "300 bars"),
        ("select 'a', 'inf'::double", "infinite"),
        ("select range a, range b, range c from range(2)", "no column labels"),
    ],
)
def test_no_row_is_dropped_to_make_a_chart_fit(rows, sql, reason):
    with pytest.raises(QueryError, match=reason):
        chart_of(rows(sql))


def test_odd_names_and_labels_are_drawn_as_text(rows, tmp_path):
    name = """a.b['c'] "d" \\"""
    quoted = name.replace('"', '""')
    chart = chart_of(rows(f"""from (values ('华东', 'x', 3), ('华东', '<i>', 1)) t(k, "{quoted}", "{quoted}2")"""))
    texts = set(ElementTree.fromstring(chart.svg()).itertext())
    assert {name, f"{name}2", "华东", "<i>"} <= texts
    assert chart.svg(dark=True) != chart.svg()
    for suffix, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<svg", "html": b"<!doc", "json": b"{"}.items():
        chart.save(path := tmp_path / f"chart.{suffix}")
        assert path.read_bytes().startswith(start)
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<i>" not in page
