"""Reasons to abstain. A check raises `Unclear` if the words could also mean something other than the request."""

from shelduck.language.checks import attachment, crossings, directions, events, sense
from shelduck.language.lattice import Lattice
from shelduck.language.phrases import Found, Item
from shelduck.semantic.request import MetricRequest

_WAYS = frozenset(("to", "from", "out", "自"))


def check(lattice: Lattice, items: list[Item], found: Found, request: MetricRequest, *, following: bool) -> None:
    """The first doubt is the one that is told. `links` runs before a request is built, and `follow_ups` after this."""
    sense.check(lattice, items, found, request, following)
    crossings.check(lattice, found, request)
    attachment.check(lattice, items, found, request)
    if request.period or request.grain:
        events.check(lattice, found, request)
    if not _WAYS.isdisjoint(lattice.text.tokens):
        directions.check(lattice, found, request)
