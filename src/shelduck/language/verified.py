"""Matching a question to a verified query: the same words but for fillers and synonyms, with typed slots."""

import datetime as dt
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from shelduck.config.verified import SLOT, SlotType, VerifiedQuery
from shelduck.language import numbers
from shelduck.language.dates import DAY
from shelduck.language.lattice import Lattice
from shelduck.language.phrases import Item, kinds
from shelduck.language.slots import SILENT, fillings
from shelduck.language.text import Text, keys, singular
from shelduck.language.vocabulary import Vocabulary, grammar
from shelduck.semantic.request import Period

_SILENT_WORDS = frozenset(["have", "has", "had", "do", "does", "did", "that", "who", "which", "what", "有", "哪", "呢"])
_MERGED = kinds("is not and or by each top most compare bound aggregate share grain series dim metric number")
_RECENT = {"last": 1, "past": 1, "近": 1, "最近": 2, "过去": 2}
_BY_NUMBERS = frozenset(("last", "past", *"$¥#元最近过"))
_DID = frozenset(("did", "didn't"))
_IN = ("prep", "in")
_EACH = ("each", None)
_BOTH = {"list", "number"}


class Match(NamedTuple):
    query: VerifiedQuery
    question: str
    slots: dict[str, object]


class _Node:
    __slots__ = ("ends", "needs", "slots", "words")

    def __init__(self) -> None:
        self.words: dict[Hashable, _Node] = {}
        self.slots: dict[SlotType, _Node] = {}
        self.ends: list[tuple[VerifiedQuery, str, list[str]]] = []
        """The queries that end here, each with its question and the names of the slots on the way."""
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
        flexible |= {*map(singular, flexible), *_RECENT, *"最近过去没未"}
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
        said = {"", *map(singular, lattice.text.tokens)}
        if not _DID.isdisjoint(said):
            said |= set(map(_past, lattice.text.tokens))
        anchors = [word for word in said if word in self._filed]
        if not anchors:
            return []
        walk = _Walk(lattice)
        found = [match for anchor in sorted(anchors) for match in walk.matches(self._trie(anchor))]
        if not lattice.text.raw.isascii():
            found = [match for match in found if {_asks_for(match.question), _asks_for(lattice.text.raw)} != _BOTH]
        fewest = min((len(match.slots) for match in found), default=0)
        unique = {(match.query.name, repr(match.slots)): match for match in found if len(match.slots) == fewest}
        return list(unique.values())

    def _trie(self, anchor: str) -> _Node:
        if anchor not in self._tries:
            root = _Node()
            for query, question in self._filed[anchor]:
                for wording in (*_wordings(query, question), *_subject_last(self.vocabulary, question)):
                    self._add(root, query, wording).ends.append((query, question, SLOT.findall(wording)))
            self._tries[anchor] = root
        return self._tries[anchor]

    def _add(self, node: _Node, query: VerifiedQuery, wording: str) -> _Node:
        needs: set[Hashable] = set()
        parts, negative = SLOT.split(wording), _is_negative(Text(wording).tokens)
        for at, part in enumerate(parts):
            if at % 2:
                node = node.slots.setdefault(query.parameters[part], _Node())
                node.needs.append(needs)
                continue
            for symbol in self._symbols(Text(part), at == len(parts) - 1, negative):
                node = node.words.setdefault(symbol, _Node())
                needs.add(symbol)
        return node

    def _symbols(self, text: Text, last: bool, negative: bool) -> list[Hashable]:
        """A template's words, each phrase by its longest meaning. "In" is optional before a slot or "each"."""
        symbols: list[Hashable] = []
        at = 0
        while at < len(text.tokens):
            items = self.vocabulary.at(text.tokens, at)
            if number := numbers.cardinal(text, at):
                items.append(Item("number", (number[0], None), at, number[1]))
            symbol, at = max(_readings(text, items, at, negative), key=lambda reading: reading[1])
            if symbol == _EACH and symbols[-1:] == [_IN]:
                symbols.pop()
            if symbol is not None:
                symbols.append(symbol)
        return symbols[:-1] if symbols[-1:] == [_IN] and not last else symbols


def _wordings(query: VerifiedQuery, question: str) -> Iterator[str]:
    """A question; and the same with its only period moved to the front, or past the slot that follows it."""
    yield question
    times = [f"{{{name}}}" for name, kind in query.parameters.items() if kind in ("period", "date")]
    if len(times) != 1 or question.count(times[0]) != 1:
        return
    head, time, tail = question.partition(times[0])
    if not tail.strip(" ?？."):
        rest, _, last = head.rstrip().rpartition(" ")
        yield f"{time} {rest if last in ('in', 'on', 'for', 'during') else head}"
    elif not head and (slot := SLOT.match(tail)):
        yield slot[0] + time + tail[slot.end() :]


def _subject_last(vocabulary: Vocabulary, question: str) -> Iterator[str]:
    """哪些客户没有下单 is also 没有下单的客户有哪些."""
    if not question.startswith("哪些"):
        return
    slot = SLOT.match(question, 2)
    start = slot.end() if slot else 2
    text = Text(question[start:])
    ends = [item.end for item in vocabulary.at(text.tokens or [""], 0) if item.kind in ("dim", "noun")]
    if ends:
        cut = start + text.span(0, max(ends))[1]
        yield f"{question[cut:]}的{question[2:cut]}"


def _asks_for(question: str) -> str:
    """哪些 and 多少 are each optional, but one is not the other."""
    if any(word in question for word in ("哪", "谁", "列出", "名单", "列表")):
        return "list"
    return "number" if any(word in question for word in ("多少", "汇总")) else ""


def _is_negative(tokens: list[str]) -> bool:
    return any(token.endswith("n't") or token in ("not", "没", "未") for token in tokens)


def _past(verb: str) -> str:
    return verb.removesuffix("e") + "ed"


def _beside_numbers(text: Text, at: int, negative: bool) -> Iterator[tuple[Hashable, int]]:
    """Words that say little beside a number or a slot. "Not in 30 days" is "not in the last 30 days"."""
    token = text.tokens[at]
    end = at + _RECENT.get(token + text.at(at + 1), 1)
    if token == "元":
        counted = at == 0 or text.at(at - 1)[0].isdigit() or text.at(at - 1) in numbers.TOKENS
    else:
        counted = end == len(text.tokens) or bool(numbers.cardinal(text, end))
    if counted and token in "$¥#元":
        yield None, end
    elif counted and "".join(text.tokens[at:end]) in _RECENT:
        yield from ((symbol, end) for symbol in ((None, "last") if negative else ("last",)))


def _is_several(text: Text, items: list[Item], at: int) -> bool:
    """ "The busiest days" are more than "the busiest day", and so are 哪些天最忙."""
    token, before = text.tokens[at], text.at(at - 1)
    if token == "哪":
        return text.at(at + 1) == "些" and "最" in "".join(text.tokens[at:]).replace("最近", "")
    asked = before in ("which", "what") and any(one.endswith(("est", "most")) for one in text.tokens[at:])
    plural = (asked or before.endswith("est")) and singular(token) != token and token not in ("was", "does")
    return plural and all(item.kind != "metric" for item in items)


def _readings(text: Text, items: list[Item], at: int, negative: bool) -> Iterator[tuple[Hashable, int]]:
    """What may be read at a token, the preferred first: a symbol (None for nothing), and the token after it."""
    token = text.tokens[at]
    grade = token == "a" and text.at(at + 1) in ("", "?", ".", "and", "or")
    if token in _BY_NUMBERS:
        yield from _beside_numbers(text, at, negative)
    if _is_several(text, items, at):
        yield ("several", token), at + 1 + (token == "哪")
        return
    for item in items:
        kind, value = item.kind, item.value
        if kind == "metric":
            if not (value.needs or value.inflected):
                yield (kind, value.name), item.end
        elif (kind in SILENT and not grade) or kind == "which" or (kind, token) == ("who", "which"):
            yield None, item.end
        elif kind == "apart":
            yield (None if not {"each", "per", "各", "每"}.isdisjoint(text.tokens) else kind), item.end
        elif kind in ("by", "each"):
            yield _EACH, item.end
        elif (kind, value) == _IN and token != "over":
            yield _IN, item.end
        elif kind in _MERGED and (kind, value) != ("aggregate", "many"):
            yield (kind, value[0] if kind == "number" else value), item.end
    if token in _SILENT_WORDS and not (token == "who" and at == 0):
        yield None, at + 1
    if token == "'s" and text.at(at - 1) in ("where", "who", "when", "how"):
        yield ("is", None), at + 1
    yield "没" if token == "未" else singular(token), at + 1


class _Walk:
    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        self.text = lattice.text
        tokens = self.text.tokens
        negative = _is_negative(tokens)
        self._read = [list(_readings(self.text, items, at, negative)) for at, items in enumerate(lattice.edges)]
        for at in range(1, len(tokens)) if not _DID.isdisjoint(tokens) else ():
            if tokens[at - 1] in ("not", "didn't"):  # "did not order" is "have not ordered"
                self._read[at].append((_past(tokens[at]), at + 1))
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
                for query, question, names in node.ends:
                    slots = dict(zip(names, values, strict=True))
                    if all(slots[name] == value for name, value in zip(names, values, strict=True)):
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
        starts = {at}
        for start in range(at, len(self.text.tokens)):
            if start in starts:
                found += self._filled(node, start, values)
                starts |= {end for symbol, end in self._read[start] if symbol is None}
        return found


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
