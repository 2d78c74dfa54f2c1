"""Checks that every word did some work, and that a request is the only thing that its words could mean."""

from itertools import pairwise

from shelduck.language import crossings
from shelduck.language.lattice import Lattice
from shelduck.language.phrases import Item, Unclear, kinds
from shelduck.language.ranking import Found
from shelduck.semantic.request import MetricRequest

_CLAUSES = kinds(
    "metric basis threshold test group dim grain label filter period against baseline top most limit sort "
    "sorted sort_key direction alphabetical share part_of running trend change as_of every ever"
)
_ASIDES = kinds(
    "verb prep and comma is have amount list only which who their all now apart contrast compared breakdown "
    "between aggregate grouped duration"
)
_AFTER_PREP = kinds(
    "metric basis threshold dim grain label filter noun top most limit all every ever only which as_of share test"
)
_AFTER_AND = kinds("group sort sort_key direction share running change threshold top which again only")
_SELECTING = kinds("top most threshold test")
_PLAIN = (_CLAUSES | {"prep", "and", "comma", "is", "have"}) - {"every"}
_PERCENT = ("%", "percent", "percentage", "percentages", "比", "百")
_RATED = ("margin", "profit", "discount", "tax", "commission", "refund", "return", "churn", "毛利", "利润", "折扣")
_HOLDING = kinds("have has had having do does did been that who where whose stand exist contribute contributes 有 达")
_BEFORE_METRIC = frozenset(("share", "running", "change"))


def content(pieces: list[Item]) -> list[Item]:
    """The pieces without fillers. An article needs something after it, or it may be a value: "grade A"."""
    items = [item for item in pieces if item.kind != "filler"]
    for at, item in enumerate(items):
        if item.kind == "article" and (at + 1 == len(items) or items[at + 1].kind in ("and", "or", "comma", "prep")):
            raise Unclear("words", item)
    return [item for item in items if item.kind != "article"]


def links(lattice: Lattice, items: list[Item], found: Found) -> None:
    """What the rules left over must be a clause, or a small word in a place where it changes nothing."""
    for at, item in enumerate(items):
        kind = item.kind
        if kind in _CLAUSES:
            continue
        following = items[at + 1] if at + 1 < len(items) else None
        after = following.kind if following else ""
        if kind == "prep":
            wrapped = after == "group" and items[at + 2 : at + 3] and items[at + 2].kind == "metric"
            fine = after in _AFTER_PREP or wrapped or (after in ("period", "change", "running") and item.value != "to")
            fine = fine and not (after == "period" and item.value == "from")
            fine = fine and (after == "period" or lattice.text.at(item.start) != "over")
            if following and after == "filter" and lattice.text.at(item.start) == "under":  # "under floor 3"
                fine = all(isinstance(value, str) for value in following.value.filter.values)
        elif kind == "noun":
            before = items[at - 1] if at else item
            fine = after in ("filter", "verb", "have", "is") or before.kind in ("filter", "all", "have", "part_of")
            fine = fine or (before.kind == "prep" and (before.value not in ("with", "to") or after == "prep"))
            fine = fine or (after == "metric" and lattice.text.at(item.end) in ("的", "'s", "'"))
            if following and following.end == item.end + 1 and lattice.text.at(item.end).isdecimal():
                raise Unclear("rows", item, following)  # "order 2025"
            if before.kind == after == "filter" and before.value.filter.operator == "not in":
                raise Unclear("scope", before, items[at + 1])  # "excluding web orders in the east"
        elif kind == "and":
            fine = at == 0 or after in _AFTER_AND or _joins(items[at - 1], following)
            fine = fine and not (at and after == "group" and items[at - 1].kind == "metric")  # "in total and by region"
        elif kind == "between":
            fine = after == "filter" and "contrast" in found
        elif kind == "aggregate":
            fine = item.value == "many" or (item.value in ("sum", "whole") and "metric" not in found and len(items) < 3)
        elif kind == "versus":
            fine = after == "metric" == items[at - 1].kind
        elif kind == "again":  # "active customers now"
            fine = lattice.text.at(item.start) != "now" or "metric" not in [one.kind for one in items[:at]]
        elif kind == "have" and lattice.text.at(item.start) in ("who", "where", "when"):
            fine = bool(after) and (at > 0 or after == "filter" or not found.keys().isdisjoint(_SELECTING))
        elif kind == "both":
            fine = after == "metric"
        elif kind == "all":
            fine = after in ("metric", "noun", "filter")
        else:
            fine = kind in _ASIDES
        if not fine:
            raise Unclear("words", item)
    if _CLAUSES.isdisjoint(found) and "aggregate" not in found:
        raise Unclear("metric")
    if len(metrics := found.get("metric", [])) > 1:
        _listed(lattice, items, metrics)


def _joins(before: Item, after: Item | None) -> bool:
    if after is None:
        return False
    if after.kind in ("filter", "label"):
        negated = after.kind == "label" or after.value.filter.operator != "in"
        return negated or (after.value.named and before.kind in ("filter", "threshold", "period"))
    return after.kind == before.kind != "filter" or (after.kind == "metric" and before.kind == "share")


def _listed(lattice: Lattice, items: list[Item], metrics: list[Item]) -> None:
    """Several metrics stand in one list, so that no filter or period is meant for only some of them."""
    first, last = items.index(metrics[0]), items.index(metrics[-1])
    run = [item.kind for item in items[first : last + 1]]
    if "their" in run and not {"filter", "period"} & {*run} and run.count("metric") == 2:
        return
    if run[::2] != ["metric"] * len(metrics) or not {*run[1::2]} <= {"and", "comma", "versus"}:
        raise Unclear("scope", *metrics)
    before = items[first - 1] if first else None
    if before and lattice.text.language == "en":
        adjective = before.kind == "filter" and before.end == metrics[0].start
        if adjective or before.kind in _BEFORE_METRIC:
            raise Unclear("scope", before, *metrics)


def of_groups(lattice: Lattice, items: list[Item], found: Found) -> None:
    """ "Monthly orders with fees above 10" and "revenue by city for sales over 10" choose rows, not groups."""
    counted = {item.value.name for item in found.get("metric", ()) if lattice.vocabulary.is_count(item.value.name)}
    for before, item in pairwise(items):
        if item.kind == "threshold":
            picking = before.kind == "prep" and before.value != "with"
            if picking or counted - {item.value[0].value.name}:
                raise Unclear("rows", item)


def sense(lattice: Lattice, items: list[Item], found: Found, request: MetricRequest, following: bool) -> None:
    grouped = bool(request.by or request.grain)
    selective = request.limit or request.having
    if not selective and "中" in lattice.text.tokens and not request.share_of:
        for item in found.get("period", ()):
            if lattice.text.at(item.end) == "中" and not grouped:
                raise Unclear("periods", item)  # 3月中 may be the middle of March
    across = [item for item in found.get("group", ()) if item.value.word == "across"]
    if across and any(item.value.said for item in found.get("metric", ())):
        raise Unclear("subject", *across)  # "total sales across regions" may be one number
    for item in found.get("have", []) + found.get("verb", []):
        flowing = lattice.text.at(item.start) not in _HOLDING
        if flowing and any(map(lattice.vocabulary.is_balance, request.metrics)):
            raise Unclear("words", item)  # "deposits made in May" is not May's balance
    if not found.keys() <= _PLAIN:
        _asides(lattice, items, found, request, following)
    _derived(items, request)
    _mentions(lattice, found, request, grouped)
    crossings.check(lattice, found, request)


def _asides(lattice: Lattice, items: list[Item], found: Found, request: MetricRequest, following: bool) -> None:
    """Words such as "which" and "breakdown" promise a shape of answer, which the request must have."""
    grouped, selective = request.by or request.grain, request.limit or request.having
    _bystanders(lattice, found, request)
    for kind in ("which", "who"):
        if kind in found and not (selective or request.share_of or _asks_amount(lattice, items, found[kind][0])):
            raise Unclear("rows", *found[kind])
    if "who" in found and not request.by:
        raise Unclear("rows", *found["who"])
    for kind in ("breakdown", "grouped", "their"):
        if kind in found and not grouped:
            raise Unclear("words", *found[kind])
    for kind in ("apart", "contrast", "compared"):
        asks_how = kind in found and lattice.text.at(found[kind][0].start) == "how"
        if kind in found and not (grouped or request.compare or len(request.metrics) > 1 or asks_how):
            raise Unclear("words", *found[kind])
    if "every" in found and not following:
        totalled = any(item.value.said & {"sum", "whole", "count"} for item in found.get("metric", ()))
        if not (totalled or grouped or found["every"][0].value in [f.dimension for f in request.filters]):
            raise Unclear("subject", *found["every"])


def _derived(items: list[Item], request: MetricRequest) -> None:
    """A share, a change or a running total is only shown: nothing is ranked or filtered by it."""
    selective = request.limit or request.having
    by_value = request.order and request.order[0].name in request.metrics
    if (request.compare or request.running_total) and (selective or by_value):
        raise Unclear("derived", *items)
    if (request.share or request.share_of) and (request.having or request.compare or request.running_total):
        raise Unclear("derived", *items)
    if request.share_of and by_value:
        raise Unclear("derived", *items)
    if request.share and request.limit_per:
        raise Unclear("derived", *items)


def _asks_amount(lattice: Lattice, items: list[Item], word: Item) -> bool:
    """ "What revenue did we make" asks for an amount; "what orders" and "which" ask for a list."""
    after = items[items.index(word) + 1 :]
    if lattice.text.at(word.start) != "what" or not after:
        return False
    return after[0].kind != "metric" or not lattice.vocabulary.is_count(after[0].value.name)


def _mentions(lattice: Lattice, found: Found, request: MetricRequest, grouped: bool) -> None:
    """A metric named without its aggregate word, or in a request for a list, must not mean the rows themselves."""
    vocabulary, text = lattice.vocabulary, lattice.text
    mentions = found.get("metric", []) + found.get("basis", []) + [item.value[0] for item in found.get("threshold", ())]
    for item in mentions:
        name, needs, inflected, said = item.value
        if "count" not in said and (needs or "sum" in said) and vocabulary.counts_money(name):
            raise Unclear("rows", item)  # "total payments" is more likely their amount than their number
        percent = text.at(item.end) in _PERCENT or text.at(item.start - 1) in _PERCENT[:3]
        if "share" in found and percent and not vocabulary.terms(name).isdisjoint(_RATED):
            raise Unclear("share", item, *found["share"])  # "margin percentage" is a part of revenue
        counted = vocabulary.is_count(name)
        if "count" in said and any(text.at(word.start) == "changed" for word in found.get("change", ())):
            raise Unclear("rows", item)  # "how many orders changed"
        if not (needs or counted or "list" in found):
            continue
        rivals = [other for other in lattice.edges[item.start] if other.end == item.end]
        if (
            needs in said
            or (needs == "sum" and "count" in said)
            or (needs == "count" and said & {"many", "sum", "volume"})
        ):
            if needs == "count" and "count" not in said and any(_is_amount(lattice, other, name) for other in rivals):
                raise Unclear("rows", item)
            continue
        measures = (word for kind in ("trend", "share", "change", "breakdown") for word in found.get(kind, ()))
        inflected = inflected and not any(word.start == item.end for word in measures)
        if needs:
            alone = not any(other.kind == "metric" and other.value.name != name for other in rivals)
            summary = grouped or request.share_of or (request.period and text.language == "en") or len(mentions) > 1
            if not (alone and (needs == "sum" or (needs == "count" and summary and not inflected))):
                raise Unclear("rows", item)
        noun = counted and not said and (needs or any(other.kind == "noun" for other in rivals))
        wants_rows = (
            "list" in found
            or ("all" in found and not (grouped or request.share_of))
            or text.tokens[:2] == ["what", "are"]
            or (text.at(0) in ("show", "find") and text.at(item.start - 1) == "the" and not grouped)
        )
        if noun and (inflected or "amount" in found or (wants_rows and not (request.limit or request.having))):
            raise Unclear("rows", item)
        if "list" in found and not grouped and not said:
            raise Unclear("rows", item)


def _is_amount(lattice: Lattice, item: Item, name: str) -> bool:
    return item.kind == "metric" and item.value.name != name and not lattice.vocabulary.is_count(item.value.name)


def _bystanders(lattice: Lattice, found: Found, request: MetricRequest) -> None:
    """A table's noun, a verb or "now" may only repeat what the metric already says."""
    vocabulary = lattice.vocabulary
    dimensions = vocabulary.model.dimensions
    for item in found.get("noun", ()):
        own = {table for name in request.metrics for table in vocabulary.tables(name)}
        if own != {item.value}:
            crossings.wholes(lattice, found, item)
        timed = any(vocabulary.time_of(table).startswith(f"{item.value}.") for table in own)
        if item.value in own or timed:
            continue
        filtered = {dimensions[f.dimension].table for f in request.filters + request.share_of}
        above = any(item.value in vocabulary.above(table) for table in own)
        if filtered.isdisjoint(vocabulary.above(item.value) if above else (item.value,)):
            raise Unclear("words", item)
    if "duration" in found and not all(map(vocabulary.is_duration, request.metrics)):
        raise Unclear("words", *found["duration"])
    priced = [item for item in found.get("amount", ()) if lattice.text.at(item.end - 1) in ("钱", "元")]
    if priced and any(map(vocabulary.countable, request.metrics)):
        raise Unclear("words", *priced)
    for item in found.get("verb", ()):
        dated = bool(request.period or request.grain)
        if not all(vocabulary.takes_verb(name, item.value, dated) for name in request.metrics):
            raise Unclear("words", item)
        if item.value == "new" and not any(0 <= one.start - item.end <= 2 for one in found.get("metric", ())):
            raise Unclear("words", item)
    for item in found.get("now", ()):
        if item.value == "left" and not all(map(vocabulary.is_balance, request.metrics)):
            raise Unclear("words", item)
        counts = "latest" not in lattice.text.tokens and "新" not in lattice.text.tokens
        asked = counts and any(mention.value.said & {"count", "many"} for mention in found.get("metric", ()))
        standing = all(
            vocabulary.is_balance(name) or not vocabulary.model.has_time(name) or (asked and vocabulary.is_count(name))
            for name in request.metrics
        )
        if request.period or request.grain or not standing or (asked and lattice.text.at(item.start) == "current"):
            raise Unclear("words", item)
