"""The grammar of periods. A date is a run of parts in any order; ranges and open ends are built on dates."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from shelduck.config.settings import Settings
from shelduck.errors import QueryError
from shelduck.language import chinese, english, numbers
from shelduck.language.dates import DAY, Calendar, Days, Parts, add
from shelduck.language.phrases import Item, Phrases
from shelduck.language.text import Text
from shelduck.semantic.request import Period

_NO_DATE = (ValueError, OverflowError)
_YEARS = range(1900, 2101)


class Named(NamedTuple):
    """A period, and the parts that named it if it is a single date, month and so on."""

    period: Period
    parts: Parts


@cache
def _phrases() -> Phrases:
    return Phrases.of(english.TIME, chinese.TIME)


@cache
def _starts() -> frozenset[str]:
    return numbers.STARTS | {key.partition(" ")[0] for key in _phrases().meanings}


class Periods:
    """Finds the periods in one text."""

    def __init__(self, text: Text, today: dt.date, settings: Settings) -> None:
        self.text = text
        self.calendar = Calendar(today, settings)
        self.tomorrow = today + DAY
        self._words: dict[int, dict[str, Item]] = {}
        self._runs: dict[int, list[tuple[Parts, int]]] = {}

    def at(self, start: int) -> list[Item]:
        """Every period that starts at a token, as items whose value is `Named`."""
        token = self.text.tokens[start]
        if token not in _starts() and not token[0].isdigit():
            return []
        found = []
        for rule in (self._dates, self._recent, self._introduced):
            with suppress(*_NO_DATE):
                for period, parts, end in rule(start):
                    found.append(Item("period", Named(period, parts), start, end))
        return found

    def pair(self, first: Parts, second: Parts, ordered: bool = True) -> tuple[Days, Days]:
        """Two dates said together, each taking the year or month that only the other names."""
        resolve = self.calendar.resolve
        lent, borrowed = _borrow(second, first), _borrow(first, second)
        one, two = resolve(borrowed), resolve(lent)
        if ordered and one[0] > two[0]:
            if "year" in borrowed and "year" not in first and "month" in first:
                one = resolve(borrowed | {"year": borrowed["year"] - 1})
            elif "year" in lent and "year" not in second and "month" in second:
                two = resolve(lent | {"year": lent["year"] + 1})
        return one, two

    def _word(self, at: int, kind: str) -> Item | None:
        return self._words_at(at).get(kind)

    def _words_at(self, at: int) -> dict[str, Item]:
        if at not in self._words:
            self._words[at] = {item.kind: item for item in _phrases().at(self.text.tokens, at)}
        return self._words[at]

    def _skip(self, at: int, kind: str) -> int:
        word = self._word(at, kind)
        return word.end if word else at

    def _resolved(self, start: int) -> Iterator[tuple[Days, Parts, int]]:
        for parts, end in self._run(start):
            try:
                yield self.calendar.resolve(parts), parts, end
            except _NO_DATE:
                continue

    def _dates(self, start: int) -> Iterator[tuple[Period, Parts, int]]:
        """A date alone, or with what follows it: "to date", "onwards", "to" another."""
        for (first, last, unit), parts, end in self._resolved(start):
            yield Period(first, last, unit), parts, end
            if (word := self._word(end, "so_far")) and first < self.tomorrow:
                current = last >= self.tomorrow
                if current or word.value == "until":
                    yield Period(first, self.tomorrow, unit if current else None), {}, word.end
            if (word := self._word(end, "open_after")) and not self._ranks(word):
                yield _open(word.value, first, last), {}, word.end
        yield from self._range(start, "to")

    def _ranks(self, word: Item) -> bool:
        """The 前 of 去年前三 is "top", not "before"."""
        return (
            word.end == word.start + 1
            and self.text.at(word.start) in "前后"
            and bool(numbers.whole(self.text, word.end))
        )

    def _range(self, start: int, joiner: str) -> Iterator[tuple[Period, Parts, int]]:
        for first, middle in self._run(start):
            closing = None if joiner == "and" else self._word(middle, "and")
            if not (word := self._word(middle, joiner) or closing):
                continue
            for second, end in self._run(self._skip(word.end, "the")):
                closed = self._skip(end, "range_end")
                if word is closing and closed == end:
                    continue
                with suppress(*_NO_DATE):
                    one, two = self.pair(first, second)
                    if one[0] > two[0] and not (first.keys() | second.keys()) & {"year", "shift", "weekday"}:
                        one = add(one[0], "year", -1), one[1], None
                        if "month" in first and "month" in second and first["month"] > second["month"]:
                            yield Period(one[0], two[1]), {}, closed
                    elif one[0] <= two[0] and (two[0] - one[0]).days < (36_600 if _anchored(first, second) else 366):
                        yield Period(one[0], two[1]), {}, closed

    def _introduced(self, start: int) -> Iterator[tuple[Period, Parts, int]]:
        """What a word opens: "year to date", "since", "before", "from ... to", "between ... and"."""
        words = self._words_at(start)
        if word := words.get("to_date"):
            yield Period(self.calendar.floor(word.value), self.tomorrow, word.value), {}, word.end
        if word := words.get("so_far"):
            for (first, last, unit), _, end in self._resolved(self._skip(word.end, "of")):
                if first < self.tomorrow <= last:
                    yield Period(first, self.tomorrow, unit), {}, end
        if word := words.get("open"):
            for (first, last, _), _, end in self._resolved(self._skip(word.end, "the")):
                yield _open(word.value, first, last), {}, end
            if word.value == "since" and (inner := self._word(word.end, "year_start")):
                yield Period(self.calendar.floor("year"), None), {}, inner.end
        if word := words.get("from"):
            yield from self._dates_from(self._skip(word.end, "the"))
        if word := words.get("between"):
            yield from self._range(self._skip(word.end, "the"), "and")

    def _dates_from(self, start: int) -> Iterator[tuple[Period, Parts, int]]:
        yield from (found for found in self._dates(start) if not found[1])
        for (first, _, _), _, end in self._resolved(start):
            if self.text.at(end) == "on" and self.text.at(end + 1) in ("", "?", "."):
                yield Period(first, None), {}, end + 1

    def _recent(self, start: int) -> Iterator[tuple[Period, Parts, int]]:
        """ "Last 7 days" end with today; "last 3 full months" end before the present one."""
        if not (word := self._word(start, "recent")):
            return
        count, at = numbers.whole(self.text, word.end) or (word.value, word.end)
        at = self._skip(at, "counter")
        full = self._word(at, "full")
        unit = self._word(full.end if full else at, "unit")
        if not unit or not (count or full):
            return
        if full:
            end = self.calendar.floor(unit.value)
            yield Period(add(end, unit.value, -(count or 1)), end, None if count > 1 else unit.value), {}, unit.end
        else:
            first = add(self.calendar.today, unit.value, -count) + DAY
            yield Period(first, self.tomorrow), {}, self._skip(unit.end, "within")

    def _run(self, start: int) -> list[tuple[Parts, int]]:
        """Each run of parts that starts at a token and names nothing twice."""
        if start not in self._runs:
            found: list[tuple[Parts, int]] = []
            pending: list[tuple[Parts, int]] = [({}, start)]
            while pending:
                parts, at = pending.pop()
                for more, end in self._parts(at):
                    if parts.keys().isdisjoint(more):
                        found.append((parts | more, end))
                        pending.append((parts | more, self._skip(self._skip(end, "of"), "the")))
            self._runs[start] = found
        return self._runs[start]

    def _parts(self, at: int) -> Iterator[tuple[Parts, int]]:
        words = self._words_at(at)
        if word := words.get("part"):
            yield dict([word.value]), word.end
        if word := words.get("shift"):
            yield from self._shifted(word)
        if word := words.get("basis"):
            yield from self._year_of(word)
        if (word := words.get("unit")) and (number := numbers.whole(self.text, word.end)):
            if word.value in ("quarter", "month") or (word.value == "year" and number[0] in _YEARS):
                yield {word.value: number[0]}, number[1]
        if word := words.get("edge"):
            count, end = numbers.whole(self.text, word.end) or (1, word.end)
            unit = self._word(self._skip(end, "counter"), "unit")
            if unit and count and (count > 1 or word.value < 0 or unit.value == "day"):
                yield {"edge": (unit.value, count * word.value)}, unit.end
        if self.text.at(at) == "'" and len(digits := self.text.at(at + 1)) == 2 and digits.isdecimal():
            yield {"year": self._century(int(digits))}, at + 2
        token = self.text.at(at)
        if token in numbers.STARTS or token[:1].isdigit():
            yield from self._numbered(at)
            yield from self._in_digits(at)

    def _shifted(self, word: Item) -> Iterator[tuple[Parts, int]]:
        at = self._skip(word.end, "counter")
        basis = self._word(at, "basis")
        if unit := self._word(basis.end if basis else at, "unit"):
            yield {"shift": (unit.value, word.value)} | ({"basis": basis.value} if basis else {}), unit.end
        elif basis and self.text.at(basis.end - 1) in ("fy", "年"):
            yield {"shift": ("year", word.value), "basis": basis.value}, basis.end
        if (part := self._word(at, "part")) and part.value[0] in ("month", "quarter", "weekday", "weekend"):
            if self.text.at(at).isascii():
                yield dict([part.value], lean=word.value), part.end
            elif part.value[0].startswith("week"):  # 上周三 is the Wednesday of last week
                yield dict([part.value], shift=("week", word.value)), part.end

    def _year_of(self, basis: Item) -> Iterator[tuple[Parts, int]]:
        """ "Fiscal year 2026", "FY26", "FY2025/26", or "fiscal" before a quarter."""
        yield {"basis": basis.value}, basis.end
        unit = self._word(basis.end, "unit")
        at = unit.end if unit and unit.value == "year" else basis.end
        if len(digits := self.text.at(at)) in (2, 4) and digits.isdecimal():
            year, second = self._century(int(digits)), self.text.at(at + 2)
            if self.text.at(at + 1) in ("/", "-") and second in (str(year + 1), str(year + 1)[2:]):
                if basis.value == "fiscal" and self.calendar.settings.first_month > 1:
                    yield {"year": year + 1, "basis": "fiscal"}, at + 3
            elif len(digits) == 2 or at > basis.end:
                yield {"year": year, "basis": basis.value}, at + 1

    def _numbered(self, at: int) -> Iterator[tuple[Parts, int]]:
        """A number or an ordinal, with the unit that it counts if one follows."""
        text = self.text
        spelled = [numbers.DIGITS.get(token) for token in text.tokens[at : at + 4]]
        nth = numbers.ordinal(text, at)
        if len(spelled) == 4 and None not in spelled:
            found: tuple[int, int] | None = int("".join(map(str, spelled))), at + 4
        else:
            found = nth or numbers.whole(text, at)
        if not found or "," in text.at(at) or "." in text.at(at):
            return
        number, end = found
        if nth and (unit := self._word(self._skip(end, "counter"), "unit")):
            if unit.value in ("half", "quarter") or (unit.value == "month" and self._word(unit.end, "of")):
                yield {unit.value: number}, unit.end
            elif unit.value == "day" or (unit.value == "month" and self._word(at - 1, "of")) or text.at(at - 1) == "年":
                yield {unit.value: number}, unit.end
        elif mark := self._word(end, "mark"):
            if mark.value != "year" or number in _YEARS:
                yield {mark.value: number}, mark.end
            elif len(text.at(at)) == 2 and number > 15:
                yield {"year": self._century(number)}, mark.end
        elif ago := self._word(end, "days_away"):
            yield {"shift": ("day", number * ago.value)}, ago.end
        elif number in _YEARS and not nth and not text.at(end - 1).endswith(("k", "千")):
            yield {"year": number}, end
        elif 1 <= number <= 31 and (text.at(at).isascii() or text.at(at - 1) == "月" or self._word(end, "to")):
            yield {"day": number}, end
        if not nth and (word := self._word(end, "to")) and (last := numbers.whole(text, word.end)):
            if (mark := self._word(last[1], "mark")) and mark.value in ("month", "quarter"):  # the 1 of 1到3月
                yield {mark.value: number}, end

    def _in_digits(self, at: int) -> Iterator[tuple[Parts, int]]:
        """2026-03-01, 20260301, 31/3/2026, 3/2026. Day and month are never guessed."""
        text, end = self.text, at + 1
        fields = text.at(at).split(".")
        if len(fields) == 1 and (sign := text.at(end)) in ("-", "/", "\\"):
            while len(fields) < 3 and text.at(end) == sign and text.at(end + 1).isdecimal():
                fields, end = [*fields, text.at(end + 1)], end + 2
        elif len(fields[0]) == 8 and len(fields) == 1:
            fields = [fields[0][:4], fields[0][4:6], fields[0][6:]]
        if not 1 < len(fields) < 4 or not all(field.isdecimal() and len(field) < 5 for field in fields):
            return
        values = list(map(int, fields))
        if values[0] in _YEARS:
            yield dict(zip(("year", "month", "day"), values, strict=False)), end
        elif values[-1] in _YEARS and len(values) == 2:
            yield {"month": values[0], "year": values[1]}, end
        elif values[-1] in _YEARS and (max(values[:2]) > 12 or values[0] == values[1]):
            yield {"month": min(values[:2]), "day": max(values[:2]), "year": values[2]}, end

    def _century(self, year: int) -> int:
        return year if year > 99 else year + (2000 if 2000 + year <= self.calendar.today.year + 10 else 1900)


def _anchored(first: Parts, second: Parts) -> bool:
    return bool((first.keys() | second.keys()) & {"year", "shift"})


def _borrow(parts: Parts, other: Parts) -> Parts:
    if parts.keys() & {"year", "shift", "lean"}:
        return parts
    unit = other.get("shift", ("",))[0]
    lent = ["year", "basis", *(["month"] if parts.keys() == {"day"} else [])]
    if unit == "year" or (unit, *parts) in (("month", "day"), ("week", "weekday")):
        lent.append("shift")
    return {name: other[name] for name in lent if name in other} | parts


def _open(how: str, first: dt.date, last: dt.date) -> Period:
    ends = {"since": (first, None), "after": (last, None), "before": (None, first), "until": (None, last)}
    return Period(*ends[how])


def parse_period(text: str, today: dt.date, settings: Settings) -> Period:
    """The period that the whole of `text` names."""
    read = Text(text[:200])
    periods = Periods(read, today, settings)
    start = 0
    while read.at(start) in ("in", "on", "for", "during", "over", "the", "在"):
        start += 1
    items = periods.at(start) if start < len(read.tokens) and len(text) <= 200 else []
    found = {item.value.period for item in items if item.end == len(read.tokens)}
    if len({(period.start, period.end) for period in found}) != 1:
        raise QueryError(
            f"{text[:200]!r} is not one clear period. Write it like 'last month', 'March 2026', 'last 7 days' "
            "or '2026-03-01 to 2026-03-31'."
        )
    period: Period = max(found, key=lambda period: period.unit or "")
    return period
