"""Matching a question to a verified query: the same words but for fillers and synonyms, with typed slots."""

import datetime as dt
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from shelduck.config.verified import SLOT, DimensionSlot, SlotType, VerifiedQuery
from shelduck.language import numbers
from shelduck.language.dates import DAY
from shelduck.language.lattice import Lattice
from shelduck.language.phrases import Item
from shelduck.language.text import Text, keys, singular
from shelduck.language.vocabulary import Vocabulary, grammar
from shelduck.semantic.request import Period

_SILENT = frozenset(("filler", "article", "list", "comma", "counter"))
_SILENT_WORDS = frozenset(["have", "has", "had", "do", "does", "did", "that", "who", "which", "what", "有", "哪", "呢"])
_MERGED = frozenset(
    [
        "is",
        "not",
        "and",
        "or",
        "by",
        "each",
        "top",
        "most",
        "compare",
        "bound",
        "aggregate",
        "share",
        "grain",
        "series",
        "dim",
        "metric",
        "number",
    ]
)
_IN = ("prep", "in")
_EACH = ("each", None)
_STRING_TOKENS = 12


class Match(NamedTuple):
    query: VerifiedQuery
    question: str
    slots: dict[str, object]


class _Node:
    __slots__ = ("ends", "needs", "slots", "words")

    def __init__(self) -> None:
        self.words: dict[Hashable, _Node] = {}
        self.slots: dict[SlotType, _Node] = {}
        self.ends: list[tuple[VerifiedQuery, str]] = []
        self.needs: list[set[Hashable]] = []
        """After a slot: the words of each question that passes here."""


_State = tuple[_Node, int, tuple[object, ...]]
"""A place in the templates, a place in the question, and the slots' values so far."""


class Templates:
    """Each question is filed under its rarest word, and is parsed only once that word has been asked."""

    def __init__(self, vocabulary: Vocabulary, queries: Mapping[str, VerifiedQuery]) -> None:
        self.vocabulary = vocabulary
        self.queries = queries
        self._tries: dict[str, _Node] = {}

    @cached_property
    def _filed(self) -> dict[str, list[tuple[VerifiedQuery, str]]]:
        pairs = [(query, question) for query in self.queries.values() for question in query.questions]
        tokens = [key.split(" ") for key in keys(SLOT.sub(" ", question) for _, question in pairs)]
        flexible = {*" ".join(grammar().meanings).split(" "), *self.vocabulary.names.tokens, *numbers.STARTS}
        flexible |= set(map(singular, flexible))
        counts = Counter(chain.from_iterable(tokens))
        fixed = {token: n for token, n in counts.items() if token.isalpha() and singular(token) not in flexible}
        filed: dict[str, list[tuple[VerifiedQuery, str]]] = {}
        for pair, own in zip(pairs, tokens, strict=True):
            rarest = min(filter(fixed.__contains__, own), key=fixed.__getitem__, default="")
            filed.setdefault(singular(rarest), []).append(pair)
        return filed

    def match(self, lattice: Lattice) -> list[Match]:
        """The queries that the question fits with the fewest slots; more than one is an ambiguity."""
        if not self.queries:
            return []
        anchors = [word for word in {"", *map(singular, lattice.text.tokens)} if word in self._filed]
        if not anchors:
            return []
        walk = _Walk(lattice)
        found = [match for anchor in sorted(anchors) for match in walk.matches(self._trie(anchor))]
        fewest = min((len(match.slots) for match in found), default=0)
        unique = {(match.query.name, repr(match.slots)): match for match in found if len(match.slots) == fewest}
        return list(unique.values())

    def _trie(self, anchor: str) -> _Node:
        if anchor not in self._tries:
            root = _Node()
            for query, question in self._filed[anchor]:
                node = root
                needs: set[Hashable] = set()
                for at, part in enumerate(SLOT.split(question)):
                    if at % 2:
                        node = node.slots.setdefault(query.parameters[part], _Node())
                        node.needs.append(needs)
                        continue
                    for symbol in self._symbols(Text(part), last=question.endswith(part)):
                        node = node.words.setdefault(symbol, _Node())
                        needs.add(symbol)
                node.ends.append((query, question))
            self._tries[anchor] = root
        return self._tries[anchor]

    def _symbols(self, text: Text, last: bool) -> list[Hashable]:
        """A template's words, each phrase by its longest meaning. "In" is optional before a slot or "each"."""
        symbols: list[Hashable] = []
        at = 0
        while at < len(text.tokens):
            items = self.vocabulary.at(text.tokens, at)
            if number := numbers.cardinal(text, at):
                items.append(Item("number", (number[0], None), at, number[1]))
            symbol, at = max(_readings(text, items, at), key=lambda reading: reading[1])
            if symbol == _EACH and symbols[-1:] == [_IN]:
                symbols.pop()
            if symbol is not None:
                symbols.append(symbol)
        return symbols[:-1] if symbols[-1:] == [_IN] and not last else symbols


def _readings(text: Text, items: list[Item], at: int) -> Iterator[tuple[Hashable, int]]:
    """What may be read at a token, the preferred first: a symbol (None for nothing), and the token after it."""
    token = text.tokens[at]
    grade = token == "a" and text.at(at + 1) in ("", "?", ".", "and", "or")
    for item in items:
        kind, value = item.kind, item.value
        if kind == "metric":
            if not (value.needs or value.inflected):
                yield (kind, value.name), item.end
        elif (kind in _SILENT and not grade) or kind == "which" or (kind, token) == ("who", "which"):
            yield None, item.end
        elif kind in ("by", "each"):
            yield _EACH, item.end
        elif (kind, value) == _IN and token != "over":
            yield _IN, item.end
        elif kind in _MERGED and (kind, value) != ("aggregate", "many"):
            yield (kind, value[0] if kind == "number" else value), item.end
    if token in _SILENT_WORDS and not (token == "who" and at == 0):
        yield None, at + 1
    yield singular(token), at + 1


class _Walk:
    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        self.text = lattice.text
        self._read = [list(_readings(self.text, items, at)) for at, items in enumerate(lattice.edges)]
        self._said = {symbol for readings in self._read for symbol, _ in readings}

    def matches(self, root: _Node) -> Iterator[Match]:
        pending: list[_State] = [(root, 0, ())]
        seen: set[object] = set()
        while pending and len(seen) < 5_000:
            state = node, at, values = pending.pop()
            if state in seen:
                continue
            seen.add(state)
            if at == len(self.text.tokens):
                for query, question in node.ends:
                    slots = dict(zip(SLOT.findall(question), values, strict=True))
                    if all(slots[name] == value for name, value in zip(SLOT.findall(question), values, strict=True)):
                        yield Match(query, question, slots)
                continue
            for symbol, end in self._read[at]:
                if symbol is None:
                    pending.append((node, end, values))
                elif symbol in node.words:
                    pending.append((node.words[symbol], end, values))
                if symbol == _IN:
                    pending += self._after_in(node, end, values)
            pending += self._filled(node, at, values)

    def _filled(self, node: _Node, at: int, values: tuple[object, ...]) -> list[_State]:
        """Filling a slot may read the data, so it waits until a question's other words are all there."""
        return [
            (child, end, (*values, value))
            for kind, child in node.slots.items()
            if any(needs <= self._said for needs in child.needs)
            for value, end in fillings(self.lattice, kind, at)
        ]

    def _after_in(self, node: _Node, at: int, values: tuple[object, ...]) -> list[_State]:
        following = self.lattice.edges[at] if at < len(self.text.tokens) else []
        found = [
            (node.words[_EACH], item.end, values) for item in following if item.kind == "each" and _EACH in node.words
        ]
        for start in {at, *(item.end for item in following if item.kind == "article")} - {len(self.text.tokens)}:
            found += self._filled(node, start, values)
        return found


def fillings(lattice: Lattice, kind: SlotType, at: int) -> Iterator[tuple[object, int]]:
    """The values of a slot's type that start at a token, each with the token after it."""
    if kind == "string":
        yield from _strings(lattice, at)
    elif isinstance(kind, DimensionSlot):
        yield from _dimension_values(lattice, kind.dimension, at)
    for item in lattice.edges[at]:
        if item.kind == "number" and (kind == "number" or (kind == "integer" and isinstance(item.value.value, int))):
            yield item.value.value, item.end
        elif item.kind == "period" and kind == "period":
            yield item.value.period, item.end
        elif item.kind == "period" and kind == "date" and item.value.period.unit == "day":
            yield item.value.period.start, item.end


def _dimension_values(lattice: Lattice, name: str, at: int) -> Iterator[tuple[object, int]]:
    if name not in lattice.vocabulary.model.dimensions:
        return
    lattice.add_values([name])
    listing = lattice.listing(name)
    for item in list(lattice.edges[at]):
        found: tuple[object, ...] = item.value.get(name, ()) if item.kind == "value" else ()
        if item.kind == "number" and listing:
            key = " ".join(lattice.text.tokens[at : item.end])
            found = (item.value.value,) if listing.kind == "number" else listing.values.get(key, ())
        if len(found) == 1:
            yield found[0], item.end
            yield from (
                (found[0], dim.end) for dim in lattice.items("dim") if (dim.value, dim.start) == (name, item.end)
            )


def _strings(lattice: Lattice, at: int) -> Iterator[tuple[object, int]]:
    """Anything in quotes; else a few words, none of which could be a condition of its own."""
    text = lattice.text
    if (quote := text.at(at - 1)) in ("'", '"') and quote in text.tokens[at + 1 :]:
        end = text.tokens.index(quote, at + 1)
        yield text.raw[text.span(at - 1, at)[1] : text.span(end, end + 1)[0]], end
        return
    for end in range(at + 1, min(at + _STRING_TOKENS, len(text.tokens)) + 1):
        glued = end - 1 > at and text.joined(end - 1) and text.at(end - 1).isascii()
        kinds = {item.kind for item in lattice.edges[end - 1]} - {"value", "noun", "number"}
        if kinds and not glued:
            return
        if text.at(end - 1)[0].isalnum() and text.at(end - 1) != "'s":
            yield text.source(at, end), end


def arguments(slots: dict[str, object], today: dt.date) -> dict[str, object]:
    bound: dict[str, object] = {"today": today}
    for name, value in slots.items():
        if isinstance(value, Period):
            bound |= {f"{name}_start": value.start or dt.date.min, f"{name}_end": value.end or dt.date.max}
        else:
            bound[name] = value
    return bound


def slots_of(query: VerifiedQuery, bound: Mapping[str, object]) -> dict[str, object]:
    """The reverse of `arguments`."""
    slots = {}
    for name, kind in query.parameters.items():
        ends = [bound.get(f"{name}_{side}") for side in ("start", "end")]
        start, end = (day if isinstance(day, dt.date) and dt.date.min < day < dt.date.max else None for day in ends)
        slots[name] = (
            Period(start, end, "day" if start and end == start + DAY else None) if kind == "period" else bound[name]
        )
    return slots


def refill(lattice: Lattice, query: VerifiedQuery, slots: dict[str, object]) -> dict[str, object] | None:
    """The slots after a follow-up that only gives one of them a new value: "what about June?"."""
    size = len(lattice.edges)
    asides = _SILENT | {"again", "and", "only", "prep"}

    def reach(start: int) -> set[int]:
        found = {start}
        for at in range(start, size):
            if at in found:
                found |= {item.end for item in lattice.edges[at] if item.kind in asides and item.value != "also"}
        return found

    def settled(name: str, value: object, start: int) -> object:
        before = slots[name]
        named = [item.value for item in lattice.edges[start] if item.kind == "period" and item.value.period == value]
        return lattice.periods.following(named[0], before) if named and isinstance(before, Period) else value

    changes = {
        (name, settled(name, value, start))
        for name, kind in query.parameters.items()
        for start in reach(0) - {size}
        for value, end in fillings(lattice, kind, start)
        if size in reach(end) and (kind != "string" or lattice.text.at(start - 1) in ("'", '"'))
    }
    return slots | dict(changes) if len(changes) == 1 else None
