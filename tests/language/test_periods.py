import datetime as dt

import pytest

from shelduck.config.settings import Settings
from shelduck.errors import QueryError
from shelduck.language import parse_period
from tests.language.domains import TODAY

# First day..last day, on Tuesday 15 September 2026.
PERIODS = {
    "2026-09-15..2026-09-15": "today|this Tuesday|Tuesday|今天|本周二|这个星期二|9月15号|本月十五日|"
    "the 15th of this month",
    "2026-09-13..2026-09-13": "the day before yesterday|2 days ago|Sunday|last Sunday|前天|两天前|上周日|上個禮拜天",
    "2025-12-25..2025-12-25": (
        "12/25/25|"
        "Dec 25|25 December 2025|December 25th, 2025|the twenty-fifth of December|25/12/2025|12/25/2025|2025.12.25|"
        "20251225|25-Dec-2025|2025/Dec/25|Thursday, Dec. 25, 2025|dec 25 '25|25.12.2025|2025 12 25|"
        "December the 25th 2025|"
        "Dec 25 last year|2025年12月25日|二〇二五年十二月二十五号|去年12月25|12月25日|25年12月25日|"
        "2025年12月25日星期四|"
        "2025-12-25 星期四|december twenty five, 2025|Thu 25th Dec 2025|2025, December 25|25dec2025|"
        "2025年12月25日，周四"
    ),
    "2026-09-07..2026-09-13": "last week|the previous week|上周|上一个星期|Monday to Sunday last week|上周一到周日",
    "2026-09-12..2026-09-13": "last weekend|上周末|上个周末|the weekend of last week|上周的周末",
    "2026-07-01..2026-07-31": "July|jul '26|7/2026|the month before last|the 7th month of 2026|this July|"
    "上上个月|七月份|2026-7",
    "2025-10-01..2025-12-31": "Q4|4Q 2025|Q4'25|the last quarter of 2025|fourth quarter last year|"
    "quarter 4 2025|去年第四季度|4季度",
    "2026-01-01..2026-06-30": "H1|the first half of 2026|first half of the year|2026 1H|今年上半年|1-6月|"
    "2026年1月至6月",
    "2025-01-01..2025-12-31": "last year|2025|FY25|CY2025|the year 2025|two thousand twenty five|去年|"
    "二零二五年|2025财年|上一年",
    "2025-12-31..2025-12-31": "the last day of 2025|last day of December|去年最后一天|2025年的最后一天",
    "2025-11-01..2026-02-28": "Nov to Feb|from November 2025 through February|between Nov and Feb 2026|"
    "去年11月至今年2月",
    "2026-03-04..2026-03-10": "March 4-10|4 to 10 March|between March 4 and 10, 2026|2026-03-04~2026-03-10|"
    "3月4日到10日",
    "2026-09-02..2026-09-15": "last 14 days|past two weeks|最近两周|近14天|过去的两个星期",
    "2026-03-16..2026-03-22": "week 12|2026-W12|2026年第12周|the week of 18 March|week commencing March 16",
    "2026-05-25..2026-05-25": "the last Monday of May|4th Monday in May 2026|五月的最后一个星期一|25. May 2026",
    "2026-08-21..2026-08-31": "8月下旬|上个月下旬",
    "2026-09-16..2026-09-22": "the next 7 days|未来一周",
    "2026-09-29..2026-09-29": "two weeks from today|Tuesday the 29th",
    "2025-09-01..2025-09-30": "this month last year|去年本月",
    "2012-03-01..2012-03-31": "12年3月",
    "1990-01-01..1999-12-31": "the 1990s|上世纪90年代",
    "2026-09-01..": "since the start of the month|月初以来",
    "2026-06-01..2026-08-31": "last 3 full months|最近三个完整月",
    "2026-09-01..2026-09-15": "MTD|month to date|this month so far|本月至今|月初至今",
    "2026-04-01..": "since April|after Q1|from April 1 on|since the start of Q2|4月1日起|一季度以后",
    "..2026-03-31": "before April|through March|on or before 31 March|4月之前|3月及以前",
}
UNCLEAR = (
    "03/04/2026|3/4|2026-02-30|13/2026|Q5|Monday 15 September 2026|last March|next December|last Monday|2 months ago|"
    "last 0 days|last 99999999 years|May to March 5 2020 2021|from 2026 to 2025|the 15th|first week of May|soon|"
    "前三个月||15年|past day|last year to date|week 50|week 54 of 2025|the 5th Monday of May|the 2000s"
)


def span(text, **settings):
    period = parse_period(text, TODAY, Settings(**settings))
    return f"{period.start or ''}..{period.end - dt.timedelta(1) if period.end else ''}"


@pytest.mark.parametrize(
    ("text", "days"), [(text, days) for days, texts in PERIODS.items() for text in texts.split("|")]
)
def test_period(text, days):
    assert span(text) == days


@pytest.mark.parametrize("text", UNCLEAR.split("|"))
def test_what_is_no_date_or_either_of_two_is_refused(text):
    with pytest.raises(QueryError, match="not one clear period"):
        span(text)


def test_settings_move_weeks_quarters_and_years():
    assert span("last week", week_starts="sunday") == "2026-09-06..2026-09-12"
    assert span("this quarter", fiscal_year_starts="february") == "2026-08-01..2026-10-31"
    assert span("YTD", fiscal_year_starts="october") == "2025-10-01..2026-09-15"
    assert span("FY2026", fiscal_year_starts="october") == "2025-10-01..2026-09-30"
    assert span("November last year", fiscal_year_starts="october") == "2025-11-01..2025-11-30"
    assert span("calendar Q1 2026", fiscal_year_starts="october") == "2026-01-01..2026-03-31"
