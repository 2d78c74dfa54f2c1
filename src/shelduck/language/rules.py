"""The grammar that every language shares: rules that join words into clauses, in the order in which they apply.

What they leave is read by `request`. A word that no rule takes and `request` does not know stops the answer.
"""

from typing import NamedTuple

from shelduck.language import aggregates, filters
from shelduck.language.lattice import Amount
from shelduck.language.phrases import Item, Unclear
from shelduck.language.rewrite import Rule, Scope, become, keep, one, pick


class Group(NamedTuple):
    name: str
    timed: bool
    word: str
    """How it was asked for: by, each, across or series."""


def _unit(_: Scope, items: list[Item]) -> list[Item]:
    word = pick(items, "currency", "percent", "measure")[0]
    unit = word.value if word.kind == "measure" else word.kind
    return one("number", Amount(pick(items, "number")[0].value.value, unit), items)


def _test(_: Scope, items: list[Item]) -> list[Item]:
    return one("test", ((pick(items, "compare", "bound")[0].value, pick(items, "number")[0].value),), items)


def _range(scope: Scope, items: list[Item]) -> list[Item] | None:
    low, high = (item.value for item in pick(items, "number"))
    if any(prep.value != "to" for prep in pick(items[1:], "prep")) or not low.value < high.value:
        return None
    if low.value * 1000 <= high.value and not scope.lattice.text.at(pick(items, "number")[1].end - 1).isdigit():
        return None  # "10 to 20k" may start at 10 or at 10k
    return one("test", ((">=", low._replace(unit=low.unit or high.unit)), ("<=", high)), items)


def _both(_: Scope, items: list[Item]) -> list[Item]:
    return one("test", items[0].value + items[-1].value, items)


def _two_thresholds(scope: Scope, items: list[Item]) -> list[Item]:
    """ "Revenue over 100 and fewer than 5 orders" is no range."""
    split = items.index(pick(items, "test")[0]) + 1
    return [*_threshold(scope, items[:split]), *_threshold(scope, items[items.index(pick(items, "test")[1]) :])]


def _limit(scope: Scope, items: list[Item]) -> list[Item] | None:
    amount = pick(items, "number")[0]
    if amount.value.unit or not isinstance(amount.value.value, int) or not 0 < amount.value.value < 10**9:
        return None
    text, grain = scope.lattice.text, pick(items, "grain")
    if text.at(amount.end) in ("%", "percent"):
        return None
    if grain and text.at(items[0].end - 1) in "前后" and text.at(grain[0].start - 1) != "的":
        return None  # 前三个月 is the first three months
    return [item.as_a("limit", amount.value.value) if item is amount else item for item in items]


def _first(_: Scope, items: list[Item]) -> list[Item]:
    return [items[0].as_a("top", items[0].value), items[0].as_a("limit", 1)]


def _owned(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Customer region" is the region."""
    dimension = scope.lattice.vocabulary.model.dimensions[items[1].value]
    apart = scope.lattice.text.at(items[0].end - 1).endswith("s") and items[0].end == items[1].start
    return one("dim", items[1].value, items) if dimension.table == items[0].value and not apart else None


def _repeated(_: Scope, items: list[Item]) -> list[Item] | None:
    """A metric said on both sides: "web orders vs store orders"."""
    if items[0].value.name != items[-1].value.name:
        return None
    return (
        items[1:] if items[1].kind != "prep" else [item for item in items[:-1] if item.kind not in ("aggregate", "all")]
    )


def _counted(_: Scope, items: list[Item]) -> list[Item] | None:
    """The 两个 of 华东、华南两个大区 only counts the values."""
    agrees = pick(items, "number")[0].value == Amount(len(pick(items, "value")))
    return pick(items, "value", "and", "comma", "dim") if agrees else None


def _prefixed(scope: Scope, items: list[Item]) -> list[Item] | None:
    """月销售额 is monthly sales."""
    if scope.lattice.text.at(items[0].start).isascii() or not scope.kinds.isdisjoint(("which", "most", "top", "test")):
        return None
    adjacent = any(item.kind == "metric" for item in scope.lattice.edges[items[0].end])
    return one("group", Group(items[0].value, True, "series"), items) if adjacent else None


def _closing(_: Scope, items: list[Item]) -> list[Item]:
    return [*one("as_of", "end", items), *one("group", Group(items[-1].value, True, "series"), items)]


def _basis(_: Scope, items: list[Item]) -> list[Item]:
    """What a ranking or a sort goes by."""
    return [item.as_a("basis", item.value) if item.kind == "metric" else item for item in items[1:]]


def _ranked_on(scope: Scope, items: list[Item]) -> list[Item] | None:
    return _basis(scope, items) if scope.lattice.text.at(items[0].start) in ("in", "on") else None


def _sort_key(_: Scope, items: list[Item]) -> list[Item]:
    key = pick(items, "dim", "grain")[0]
    return [*one("sort_key", Group(key.value, key.kind == "grain", "by"), items), *pick(items, "direction")]


def _groups(_: Scope, items: list[Item]) -> list[Item]:
    made, word = [], "by"
    for item in items:
        if item.kind in ("by", "each", "across"):
            word = item.kind
        elif item.kind in ("dim", "grain"):
            made.append(item.as_a("group", Group(item.value, item.kind == "grain", word)))
        elif item.kind == "value":
            made.append(item)
    return made


def _level(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "At the branch level"."""
    said = [scope.lattice.text.at(item.start) for item in items]
    return _groups(scope, items) if said[::2] == ["at", "level"] and "value" not in scope.kinds else None


def _one_by_one(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Branch by branch"."""
    return _groups(scope, items[1:]) if items[0].value == items[2].value else None


def _series(_: Scope, items: list[Item]) -> list[Item]:
    return one("group", Group(pick(items, "series")[0].value, True, "series"), items)


def _threshold(_: Scope, items: list[Item]) -> list[Item]:
    metric = pick(items, "metric", "basis")[0]
    tests = pick(items, "test")
    made = tests[0].value if tests else (("=", pick(items, "number")[0].value),)
    return [*pick(items, "period", "filter"), *one("threshold", (metric, made, items[0].kind == "test"), items)]


def _metric_first(scope: Scope, items: list[Item]) -> list[Item] | None:
    """In "the highest rating with at least 10 bookings", the test belongs to what follows it."""
    following = scope.lattice.edges[items[-1].end : items[-1].end + 1]
    linked = items[-1].kind == "test" and items[-2].kind in ("prep", "have") and scope.lattice.text.language == "en"
    if linked and any(item.kind == "metric" for edges in following for item in edges):
        return None
    return _threshold(scope, items)


def _earlier(_: Scope, items: list[Item]) -> list[Item]:
    """ "The previous 7 days", as something to compare with."""
    return one("baseline", ("previous", (items[1].value.value, items[2].value)), items)


def _baseline(scope: Scope, items: list[Item]) -> list[Item] | None:
    if items[0].kind == "prep" and (items[0].value == "in" or scope.kinds.isdisjoint(("change", "contrast"))):
        return None
    against = pick(items, "baseline", "period")[0]
    return one("against", against, items)


def _when(scope: Scope, items: list[Item]) -> list[Item] | None:
    prep, period = items[0].value, items[1]
    parts = period.value.parts
    if prep == "from" and parts and "shift" not in parts and parts.keys() != {"year"}:
        return None  # "from March" may have no end
    said = scope.lattice.text.tokens[items[0].start : period.end]
    if said[0] == "over" and "change" in scope.kinds and items[0].start in _period_ends(scope):
        return one("against", period, items)  # "growth in 2025 over 2024"
    if said[0] in ("over", "within", "in") and said[1:3] == ["the", "last"] and "shift" in parts:
        raise Unclear("rolling", period)
    if said[0] == "over" and len(said) == 2 and said[1].isdecimal() and scope.kinds.isdisjoint(("dim", "grain")):
        raise Unclear("rows", *items)  # "orders over 2000"
    return [period] if prep in ("in", "from") else None


def _period_ends(scope: Scope) -> list[int]:
    return [item.end for item in scope.lattice.items("period")]


def _changed_from(scope: Scope, items: list[Item]) -> list[Item] | None:
    """In 同比去年, last year is what is compared with."""
    if scope.lattice.text.at(items[0].end - 1) != "比":
        return None
    return [items[0], items[1].as_a("against", items[1])]


def _twice(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Sales revenue": two words for one metric."""
    same = items[0].value.name == items[1].value.name and items[0].end == items[1].start
    return (
        one("metric", items[1].value, items)
        if same and not scope.lattice.vocabulary.is_count(items[0].value.name)
        else None
    )


def _broken(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Break revenue down by region"."""
    return [] if "breakdown" in scope.kinds else None


def _as_of(_: Scope, items: list[Item]) -> list[Item]:
    how = next((item.value for item in pick(items, "as_of")), "end")
    return [Item("as_of", how, items[0].start, items[-1].end), *pick(items, "period", "group")]


def _every(_: Scope, items: list[Item]) -> list[Item]:
    return one("every", items[1].value, items)


def _but(scope: Scope, items: list[Item]) -> list[Item] | None:
    return one("not", "wide", items) if scope.lattice.text.at(items[0].start) == "but" else None


def _dismissed(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Drop Paris" is a follow-up, and "did revenue drop in Paris" is not."""
    return None if "metric" in scope.kinds else one("not", "wide", items)


def _means(_: Scope, items: list[Item]) -> list[Item]:
    """ "Orders by phone": before a value, "by" is only a preposition."""
    return one("prep", "with", items)


_KEY = "(dim|grain)"
_MODIFIER = "(value|period|series|not|only|all|now|running)"
RULES = (
    Rule("name", "prep dim name", _level),
    Rule("by", "dim by dim", _one_by_one),
    Rule("name", "(?<= dim) name | name prep (?= top|number|dim|all|each)", keep()),
    Rule("metric", "metric metric", _twice),
    Rule("facts", "(?<= metric) facts (?! value)", keep()),
    Rule("down", "down (?= by)", _broken),
    Rule("place", "(?<= value) place", keep()),
    Rule("noun", "noun dim", _owned),
    Rule("versus", "metric (prep? (value|period))? versus aggregate* (value|period)? metric", _repeated),
    Rule("part_of", "metric part_of (aggregate|all|value|period|dim)* metric", _repeated),
    Rule("share", "metric (prep? value)? as share prep? (aggregate|all)* metric", _repeated),
    Rule("number", "value ((and|comma) value)+ number counter? dim", _counted),
    Rule("currency", "currency number | number currency", _unit),
    Rule("percent", "number percent | percent number", _unit),
    Rule("measure", "(?<= compare) number measure", _unit),
    Rule("counter", "(?<= number|which|first) counter", keep()),
    Rule(
        "number",
        "between number and number range_end? | (between|prep)? number (through|prep) number range_end?",
        _range,
    ),
    Rule("compare", "compare number", _test),
    Rule("bound", "number bound", _test),
    Rule("test", "metric (is|have|prep)* test (and|again|comma) (have|prep)? test prep? metric", _two_thresholds),
    Rule("test", "test (and|again|comma)? test", _both),
    Rule("first", "first", _first),
    Rule("again", "^ again number $", _limit),  # "make it 5"
    Rule("top", "top number grain? | number top", _limit),
    Rule("most", f"(most|which) number | number (?= metric? most | value* {_KEY} .* most)", _limit),
    Rule(
        "aggregate",
        f"aggregate+ prep? ({_MODIFIER} | aggregate | (?<= aggregate) (have|verb) | "
        "(?<= value) (and|or|comma|versus|dim))* metric",
        aggregates.join,
    ),
    Rule(
        "aggregate",
        "metric (prep|period|value|is|have|verb|apart|comma|noun | dim (?= have|is|aggregate) | and (?! aggregate))* "
        "aggregate+",
        aggregates.join_trailing,
    ),
    Rule("noun", "(?<= metric) each noun", aggregates.per_row),
    Rule("sort_by", "sort_by", lambda _, items: [*one("sort", None, items), *one("by", None, items)]),
    Rule("sort", f"sort by {_KEY}", _sort_key),
    Rule("sorted", f"by {_KEY} direction? sorted", _sort_key),
    Rule("by", f"by ({_MODIFIER}|most|share prep?)* metric", _basis),
    Rule("top", "(?<= (top|limit) (dim|limit)) prep metric", _ranked_on),
    Rule("each", f"each value+ {_KEY}", _groups),
    *(
        Rule(
            word,
            f"prep? (by|each|across)+ {_KEY} (((and|comma) prep? (by|each)? | by | each) {_KEY})* grouped?",
            _groups,
        )
        for word in ("by", "each", "across")
    ),
    Rule("wise", f"{_KEY} wise", _groups),
    Rule("grouped", f"{_KEY} grouped", _groups),
    Rule("series", "by? series", _series),
    Rule("grain", "grain (?= metric)", _prefixed),
    Rule("closing", "by? closing", _closing),
    Rule("which", "all dim (?= comma? (which|who) (?! dim|grain|limit|value))", keep("dim")),
    Rule("all", "all dim", _every),
    Rule("by", "by (?= value)", _means),
    Rule("every", "(?<= every) again (?= value)", _but),
    Rule("each", "each (?= value (and|comma) value)", become("apart", "each")),
    Rule("dismiss", "dismiss", _dismissed),
    Rule("not", "not verb (?= prep value)", lambda _, items: items[::-1]),
    *filters.RULES,
    Rule("period", "prep period", _when),
    Rule("test", "(metric|basis) (period|filter)* (is|have|prep|between)* test | test prep? metric", _metric_first),
    Rule("number", "metric is number", _threshold),
    Rule("earlier", "earlier number grain", _earlier),
    Rule("baseline", "(versus|prep) baseline compared? | and baseline compared", _baseline),
    Rule("change", "change (period|baseline)", _changed_from),
    Rule("versus", "versus period", _baseline),
    Rule("compared", "and period compared", _baseline),
    Rule("as_of", "prep? as_of (period|group)", _as_of),
    Rule("ending", "as_of? (period|group) ending", _as_of),
    Rule("share", "as share", keep("share")),
)
