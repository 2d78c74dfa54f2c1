"""Reads a question as a verified query or a metric request, or says why it cannot."""

import datetime as dt
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from msgspec.structs import replace

from shelduck.config.verified import SLOT, DimensionSlot, VerifiedQuery
from shelduck.errors import QueryError, Unanswered
from shelduck.language import verified as templates
from shelduck.language.describe import describe, describe_question
from shelduck.language.hints import Hints
from shelduck.language.lattice import Lattice
from shelduck.language.messages import explain
from shelduck.language.phrases import Item, Unclear
from shelduck.language.readings import Listing, MetricReading, Reading, Recognised, Slot, Values, VerifiedReading
from shelduck.language.request import build
from shelduck.language.slots import refill
from shelduck.language.text import Language, Text
from shelduck.language.vocabulary import Vocabulary
from shelduck.semantic import Model
from shelduck.semantic.request import MetricRequest

_TOKENS = 160
_COVERS = 256
_FEW = 30


class _NoValues:
    def listing(self, dimension: str, spellings: Callable[[], Collection[str]]) -> Listing:
        return Listing("other", {})


class Interpreter:
    """One for each role. It holds nothing of a caller, so sessions and threads share it."""

    def __init__(self, model: Model, verified: Mapping[str, VerifiedQuery]) -> None:
        self._model = model
        self._vocabulary = Vocabulary(model)
        self._templates = templates.Templates(self._vocabulary, verified)
        self._hints = Hints(self._vocabulary, verified)

    def read(self, question: str, today: dt.date, values: Values, last: Reading | None = None) -> Reading:
        """`last` is the reading of the turn before, which a follow-up refines."""
        text = Text(question)
        if len(text.tokens) > _TOKENS:
            raise Unanswered(explain("long", [], "", text.language), (), self.examples(text.language, 3))
        lattice = Lattice(text, today, self._vocabulary, values)
        try:
            return self._read(lattice, today, last)
        except Unclear as unclear:
            raise self._unanswered(lattice, unclear) from None

    def recognise(self, question: str, today: dt.date, values: Values) -> Recognised:
        pieces = self._spot(question, today, values)[1]
        pairs = [(name, value) for options in _of(pieces, "value") for name in options for value in options[name]]
        return Recognised(
            tuple(dict.fromkeys(mention.name for mention in _of(pieces, "metric"))),
            tuple(dict.fromkeys(_of(pieces, "dim"))),
            tuple(dict.fromkeys(pairs)),
            tuple(dict.fromkeys(named.period for named in _of(pieces, "period"))),
        )

    def slots_in(self, question: str, today: dt.date, values: Values) -> list[Slot]:
        """The periods, numbers and dimension values of a question, in order."""
        text, pieces = self._spot(question, today, values)
        slots = []
        for piece in pieces:
            kind, value = piece.kind, piece.value
            start, end = text.span(piece.start, piece.end)
            if kind == "period":
                slots.append(Slot(start, end, "period", value.period))
            elif kind == "number":
                slots.append(Slot(start, end, "integer" if isinstance(value.value, int) else "number", value.value))
            elif kind == "value":
                slots += [Slot(start, end, DimensionSlot(name), found[0]) for name, found in value.items()]
        return slots

    def similar(self, question: str, n: int = 3) -> list[VerifiedQuery]:
        return self._hints.similar(question, n)

    def examples(self, language: Language = "en", n: int = 5) -> list[str]:
        return self._answerable(self._hints.candidates(language), n)

    def completions(self, prefix: str, n: int = 10) -> list[str]:
        return self._hints.completions(prefix, n)

    def _read(self, lattice: Lattice, today: dt.date, last: Reading | None) -> Reading:
        language = lattice.text.language
        matches = self._templates.match(lattice)
        if not matches and isinstance(last, VerifiedReading):
            slots = refill(lattice, last.query, templates.slots_of(last.query, last.arguments))
            if slots:
                wording = max(last.query.questions, key=lambda question: Text(question).language == language)
                matches = [templates.Match(last.query, wording, slots)]
        said = [describe_question(match.question, match.slots, language) for match in matches]
        if len(matches) > 1:
            raise _two([f"{text} ({match.query.name})" for text, match in zip(said, matches, strict=True)], language)
        if matches:
            return VerifiedReading(matches[0].query, templates.arguments(matches[0].slots, today), said[0], language)
        request = self._request(lattice, last.request if isinstance(last, MetricReading) else None)
        return MetricReading(request, self._describe(request, language), language)

    def _request(self, lattice: Lattice, last: MetricRequest | None) -> MetricRequest:
        """The data is read for its values only if the project's and the grammar's words do not suffice."""
        if not (lattice.searched or lattice.in_doubt()):
            try:
                return self._only_request(lattice, last)
            except Unclear as unclear:
                if unclear.reason == "two":
                    raise
        metrics = [*dict.fromkeys(item.value.name for item in lattice.items("metric")), *(last.metrics if last else ())]
        lattice.add_values(dict.fromkeys(name for metric in metrics for name in self._vocabulary.dimensions_of(metric)))
        lattice.add_verbs(metrics)
        return self._only_request(lattice, last)

    def _only_request(self, lattice: Lattice, last: MetricRequest | None) -> MetricRequest:
        levels = lattice.covers()
        if sum(map(len, levels)) > _COVERS:
            raise Unclear("long")
        failures: list[Unclear] = []
        for base in (None, last) if last else (None,):
            for level in levels:
                requests = {}
                for pieces in level:
                    try:
                        requests[self._checked(build(lattice, pieces, base))] = pieces
                    except Unclear as unclear:
                        failures.append(unclear)
                if len(requests) > 1:
                    requests = {request: requests[request] for request in self._nearest(list(requests))}
                if len(requests) > 1:
                    language = lattice.text.language
                    raise _two([self._describe(request, language) for request in requests], language)
                for request, pieces in requests.items():
                    if last and not base:
                        _afresh(pieces, request, last)
                    return request
                if failures and (invalid := next((one for one in failures if one.reason == "invalid"), None)):
                    raise invalid  # the plainest reading was understood, and no other may stand in for it
        raise min(failures, key=_vagueness, default=Unclear("unknown"))

    def _nearest(self, requests: list[MetricRequest]) -> list[MetricRequest]:
        """Where one word names dimensions of several tables, it means the metric's own, else a parent's."""
        first = requests[0]
        tables = {table for metric in first.metrics for table in self._vocabulary.tables(metric)}
        alike = all(len(one.by) == len(first.by) and replace(one, by=first.by) == first for one in requests)
        if len(tables) > 1 or not alike:
            return requests
        [table] = tables

        def distance(request: MetricRequest) -> int:
            homes = (self._model.dimensions[name].table for name in request.by)
            return sum((home != table) + (home not in self._vocabulary.above(table)) for home in homes)

        least = min(map(distance, requests))
        return [request for request in requests if distance(request) == least]

    def _checked(self, request: MetricRequest) -> MetricRequest:
        """Compiling takes longer than reading, so it is spared for a request that cannot fail."""
        model, [metric, *others] = self._model, request.metrics
        table = model.metrics[metric].table
        derived = request.share or request.share_of or request.running_total or request.compare
        if table and not (others or derived) and (not (request.period or request.grain) or model.has_time(metric)):
            usable, above = self._vocabulary.dimensions_of(metric), self._vocabulary.above(table)
            used = (*request.by, *(one.dimension for one in request.filters))
            if all(name in usable and model.dimensions[name].table in above for name in used):
                return request
        try:
            model.check(request)
        except QueryError as error:
            raise Unclear("invalid", detail=str(error)) from None
        return request

    def _describe(self, request: MetricRequest, language: Language) -> str:
        return describe(request, language, lambda name: self._hints.label(name, language))

    def _spot(self, question: str, today: dt.date, values: Values) -> tuple[Text, list[Item]]:
        text = Text(question)
        del text.tokens[_TOKENS:]
        lattice = Lattice(text, today, self._vocabulary, values)
        if lattice.best()[1]:
            lattice.add_values(self._model.dimensions)
        return text, lattice.best()[0]

    def _unanswered(self, lattice: Lattice, unclear: Unclear) -> Unanswered:
        language = lattice.text.language
        pieces, words = lattice.best()
        if words and not self._model.config.settings.model:  # else nobody is shown them
            self._explain_values(lattice, _of(pieces, "dim"))
            pieces, words = lattice.best()
        reason = "unknown" if words else "metric" if unclear.reason == "unknown" else unclear.reason
        if not words and unclear.items:
            words = [lattice.source(*unclear.items)]
        near = [q for query in self.similar(lattice.text.raw, 1) for q in query.questions if not SLOT.search(q)]
        near = [question for question in near if Text(question).language == language][:1]
        metrics = list(dict.fromkeys(mention.name for mention in _of(pieces, "metric")))
        candidates = self._hints.candidates(language, metrics, _of(pieces, "dim"))
        suggestions = list(dict.fromkeys(near + self._answerable(candidates, 3)))[:3]
        return Unanswered(
            explain(reason, [word[:80] for word in words[:8]], unclear.detail, language), words, suggestions
        )

    def _explain_values(self, lattice: Lattice, named: list[str]) -> None:
        """A value is not an unknown word. Of very many dimensions, only the likely ones are read to find that out."""
        dimensions = self._model.dimensions
        slots = [kind for query in self.similar(lattice.text.raw, 3) for kind in query.parameters.values()]
        likely = [*named, *(kind.dimension for kind in slots if isinstance(kind, DimensionSlot))]
        few = len(list(islice(dimensions, _FEW + 1))) <= _FEW
        lattice.add_values(dimensions if few else filter(dimensions.__contains__, likely))

    def _answerable(self, questions: Iterable[str], count: int) -> list[str]:
        found: list[str] = []
        today = dt.date.today()
        for question in islice(questions, 20 * count):
            try:
                self._read(Lattice(Text(question), today, self._vocabulary, _NoValues()), today, None)
            except Unclear:
                continue
            if question not in found:
                found.append(question)
            if len(found) >= count:
                break
        return found


def _of(pieces: list[Item], kind: str) -> list[Any]:
    return [item.value for item in pieces if item.kind == kind]


def _vagueness(failure: Unclear) -> int:
    """Of the ways in which the readings of a question failed, the one that says most is told."""
    misread = failure.reason == "aggregate" and failure.items[0].value in ("max", "min")
    return 2 if misread else {"subject": 1, "words": 3, "metric": 4}.get(failure.reason, 0)


def _two(readings: list[str], language: Language) -> Unclear:
    detail = (
        "，也可以是".join(f"“{r}”" for r in readings) if language == "zh" else " or ".join(f"'{r}'" for r in readings)
    )
    return Unclear("two", detail=detail)


def _afresh(pieces: list[Item], request: MetricRequest, last: MetricRequest) -> None:
    """A question with its own metric starts afresh, unless it also points back: "what about orders?"."""
    pointing = [item for item in pieces if item.kind == "again"] + [
        item for item in pieces[:1] if item.kind == "and" or item.value == "with"
    ]
    lost = any(getattr(last, part) and not getattr(request, part) for part in ("by", "grain", "period", "filters"))
    if pointing and lost:
        raise Unclear("follow_up", *pieces)
