"""In a question about a share, which filters pick the part and which the whole."""

from itertools import pairwise

from shelduck.language.phrases import Found, Item, Unclear
from shelduck.language.rules import Group
from shelduck.language.text import Text
from shelduck.semantic.request import MetricRequest


def part(text: Text, found: Found, groups: list[Group], last: MetricRequest) -> list[Item]:
    """The filters that pick the part. With none, each group is a part."""
    word = (found.get("part_of") or found["share"])[0]
    named = [item for item in found.get("group", []) + found.get("dim", []) if item.start < word.start]
    before = [item for item in found.get("filter", ()) if item.end <= word.start]
    if "part_of" in found:
        picked = [] if named and all(item.start < named[0].start for item in before) else before
        _check_part_of(text, found, word, picked)
    else:
        picked = _around(text, found, word, groups, [] if named else before)
    picked = [item for item in picked if item.value.filter.dimension not in {group.name for group in groups}]
    if not (picked or groups or last.by or last.grain):
        raise Unclear("share", word)
    return picked


def _check_part_of(text: Text, found: Found, word: Item, picked: list[Item]) -> None:
    """What stands before 占 is the part, unless some of it may belong to the whole."""
    nested = len(picked) > 1 and text.at(picked[0].end) in "的中里在"
    sides = {item.start < word.start for item in found.get("period", ())}
    if "share" not in found or nested or len(sides) > 1:
        raise Unclear("share", word)


def _around(text: Text, found: Found, word: Item, groups: list[Group], before: list[Item]) -> list[Item]:
    """ "What share of revenue comes from books", "what share of orders were returned", "books' share of revenue"."""
    filters, metric = found.get("filter", []), next(iter(found.get("metric", ())), word)
    verbs = [item.start for item in found.get("is", []) + found.get("have", []) if item.start > metric.start]
    picked = []
    if word.start < metric.start:
        after = [item for item in filters if item.start > metric.start]
        picked = [item for item in after if item.value.prep == "from" or (verbs and item.start > verbs[0])] or before
    if not picked and not groups:
        picked = filters
    elif not picked and any(_may_be_part(text, found, item, metric, groups) for item in filters):
        raise Unclear("share", word)
    if len(picked) > 1 and not (verbs and all(b.start == a.end for a, b in pairwise(picked))):
        raise Unclear("share", word)
    return picked


def _may_be_part(text: Text, found: Found, item: Item, metric: Item, groups: list[Group]) -> bool:
    """ "Share of web orders by region" is the web's share in each region, or each region's share of the web."""
    if item.value.filter.dimension in {group.name for group in groups} or item.value.filter.operator == "not in":
        return False
    if all(group.timed for group in groups):
        return True
    if text.language == "zh":
        named = found.get("group", []) + found.get("dim", [])
        return not named or item.start > named[0].start
    adjective = item.end <= metric.start and item.start > found["share"][0].start
    return adjective or (item.start < metric.start and not item.value.prep)
