import json

import pytest

from shelduck.display.html import table_html
from shelduck.display.json import result_chunks, result_dict
from shelduck.display.text import table_text, width_of
from shelduck.display.values import sentence


def test_wide_and_combining_characters_line_up(rows):
    text = table_text(rows("select * from (values ('华东地区', 1), ('cafe\u0301', 22), ('🦆', 333)) t(地区, n)"))
    assert text.splitlines()[2:] == ["华东地区    1", "cafe\u0301       22", "🦆        333"]


def test_data_cannot_drive_the_terminal(rows):
    text = table_text(rows("select chr(27) || '[2J' || chr(10) || chr(155) || chr(8238) as \"a\rb\""))
    assert text.splitlines()[::2] == ["a\\rb", "\\x1b[2J\\n\\x9b\\u202e"]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("1234567 as orders", "1,234,567"),
        ("1234567 as customer_id", "1234567"),
        ("2026 as year", "2026"),
        ("12345 as orders_per_day", "12,345"),
        ("1234.5678901::decimal(12, 7)", "1,234.5678901"),
        ("0.1::double + 0.2", "0.3"),
        ("1234567.891::double", "1,234,567.89"),
        ("0.000012346::double", "0.00001235"),
        ("1e-12::double", "1e-12"),
        ("'nan'::double", "nan"),
        ("null::int", "NULL"),
        ("[{'a': 1.50, 'b': date '2026-01-02'}]", "[{a: 1.50, b: 2026-01-02}]"),
        ("'a\\x00'::blob", "a\\x00"),
    ],
)
def test_cells(rows, cell, shown):
    assert table_text(rows(f"select {cell}")).splitlines()[2].strip() == shown


def test_whatever_is_cut_is_told(rows):
    result = rows("select repeat('很长', 50) a, 123456789012345 b, repeat('x', 90) c, 'y' d from range(7)")
    *lines, told = table_text(result, limit=5, width=40).splitlines()
    assert told == "(first 5 of 7 rows; long text cut at …; 2 of 4 columns)"
    assert max(map(width_of, lines)) <= 40
    assert "123,456,789,012,345" in lines[2]
    assert "…" not in table_text(result)
    assert table_text(rows("select 1 a where false")).endswith("(no rows)")


def test_bars_are_in_proportion_and_only_for_a_simple_series(rows):
    lines = table_text(rows("from (values ('a', 10), ('b', 5), ('c', null)) t(k, n)"), bars=True).splitlines()
    assert [line.count("█") for line in lines[2:]] == [40, 20, 0]
    assert "█" not in table_text(rows("from (values ('a', 10), ('b', -5)) t(k, n)"), bars=True)


def test_html_is_escaped_and_tells_of_a_cut(rows):
    page = table_html(rows("select '<script>' as \"<b>\" from range(3)"), limit=2)
    assert "<script>" not in page and "<b>" not in page
    assert page.count("&lt;script&gt;") == 2
    assert "First 2 of 3 rows" in page


def test_json_loses_nothing(rows):
    result = rows(
        """select 1.10 a, 12345678901234567890.123 a, '-inf'::double, 'nan'::double, timestamp '2026-01-02 03:04:05',
        'hi'::blob, {'k': [date '2026-01-02']}, map {1: 2}, interval 1 day,
        uuid '00000000-0000-0000-0000-000000000001'"""
    )
    found = json.loads(json.dumps(result_dict(result), allow_nan=False))
    assert found["columns"][:2] == ["a", "a"]
    assert found["rows"][0] == [
        *(1.1, "12345678901234567890.123", "-Infinity", "NaN", "2026-01-02T03:04:05", "aGk="),
        *({"k": ["2026-01-02"]}, {"1": 2}, "P1D", "00000000-0000-0000-0000-000000000001"),
    ]
    assert json.loads("".join(result_chunks(result, {})))["rows"] == found["rows"]
    assert result_dict(rows("from range(3)"), limit=2)["truncated"]


def test_sentence(rows):
    assert sentence("Revenue", rows("select 1234.50"), "en") == "Revenue: 1,234.50"
    assert sentence("收入", rows("select null"), "zh") == "收入：没有数据"
    assert sentence("Revenue", rows("select 1, 2"), "en") == "Revenue"
