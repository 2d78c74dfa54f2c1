"""A session's turns, and what a follow-up can build on."""

import datetime as dt
import re
from collections import deque
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec

from shelduck.agent.turns import Turn
from shelduck.engine import Result
from shelduck.errors import QueryError
from shelduck.session.answer import Answer
from shelduck.session.desk import Desk

if TYPE_CHECKING:
    from shelduck.language import Reading

_TURNS, _RESULTS, _SHORT_REPLY = 200, 3, 24
_GOES_ON = r"(?i)\s*(and|but|only|same|now|(what|how) about)\b|\s*(那|再|只看)|.*呢[?？]?\s*$"


class _Entry:
    """A turn, which is written out only when someone asks for it: most questions never need that."""

    def __init__(self, turn: Turn, reading: "Reading | None" = None, desk: Desk | None = None) -> None:
        self._turn, self.reading, self._desk = turn, reading, desk
        self.result: Result | None = None
        self.door = desk.door.id if desk else ""

    @property
    def turn(self) -> Turn:
        if self._desk:
            self._turn = msgspec.structs.replace(self._turn, scope=self._desk.scope, reading=_stored(self.reading))
            self._desk = None
        return self._turn

    def holds(self, desk: Desk) -> bool:
        return self._desk is desk or self.turn.scope == desk.scope


class Conversation:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=_TURNS)

    def add(self, desk: Desk, answer: Answer, reading: "Reading | None") -> None:
        said = answer.understood if reading else answer.text
        sql = answer.result.sql if answer.result else ""
        language: Any = answer.language
        entry = _Entry(Turn(answer.question, answer.source, said, sql, language, answer.definitions), reading, desk)
        entry.result = answer.result
        self._entries.append(entry)
        if len(self._entries) > _RESULTS:
            self._entries[-_RESULTS - 1].result = None

    def turns(self) -> list[Turn]:
        return [entry.turn for entry in self._entries]

    def restore(self, turns: Iterable[object]) -> None:
        try:
            restored = [_Entry(turn if isinstance(turn, Turn) else msgspec.convert(turn, Turn)) for turn in turns]
        except msgspec.ValidationError as error:
            raise QueryError(f"This is not a stored turn: {error}.") from None
        self._entries = deque(restored, maxlen=_TURNS)

    def history(self, desk: Desk) -> list[tuple[Turn, Result | None]]:
        """The turns taken under what the caller now sees, the latest with their results."""
        valid = [entry for entry in self._entries if entry.holds(desk)]
        return [(one.turn, one.result) if one.door == desk.door.id else (_expired(one.turn), None) for one in valid]

    def last_reading(self, desk: Desk) -> "Reading | None":
        from shelduck.language import VerifiedReading

        if not self._entries or not (last := self._entries[-1]).holds(desk):
            return None
        reading = last.reading or _revived(last.turn, desk)
        if isinstance(reading, VerifiedReading) and desk.verified.get(reading.query.name) != reading.query:
            return None
        return reading

    def is_for_agent(self, question: str) -> bool:
        """Whether these words only make sense after the agent's last turn, which the matcher cannot build on."""
        if not self._entries or self._entries[-1].reading or (last := self._entries[-1].turn).source != "agent":
            return False
        asked_back = not last.sql and last.said.endswith(("?", "？"))
        return bool(re.match(_GOES_ON, question)) or (asked_back and len(question.encode()) <= _SHORT_REPLY)


def _expired(turn: Turn) -> Turn:
    """Handles are numbered afresh in each session, so an old one must not be taken for a new one."""
    return msgspec.structs.replace(turn, sql=re.sub(r"\b_r_(\d+)", r"expired_result_\1", turn.sql))


def _stored(reading: "Reading | None") -> dict[str, Any]:
    if reading is None:
        return {}
    from shelduck.language import MetricReading

    return dict(_encoded(reading.request if isinstance(reading, MetricReading) else reading.arguments))


def _revived(turn: Turn, desk: Desk) -> "Reading | None":
    """None if the turn no longer fits the project."""
    if not turn.reading:
        return None
    from shelduck.language import MetricReading, VerifiedReading

    try:
        stored = _decoded(turn.reading)
        if turn.source == "verified":
            query = desk.verified[turn.definitions[0]]
            return VerifiedReading(query, {name: stored[name] for name in query.bound_names}, turn.said, turn.language)
        desk.model.check(stored)
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, QueryError):
        return None
    return MetricReading(stored, turn.said, turn.language)


def _encoded(value: Any) -> Any:
    """As JSON that names each type, since a date or a decimal must not come back as text."""
    if isinstance(value, msgspec.Struct | dict):
        fields = value if isinstance(value, dict) else msgspec.structs.asdict(value)
        return {type(value).__name__: {name: _encoded(member) for name, member in fields.items()}}
    if isinstance(value, tuple | list):
        return [_encoded(member) for member in value]
    return {type(value).__name__: str(value)} if isinstance(value, dt.date | Decimal) else value


def _decoded(value: Any) -> Any:
    from shelduck.semantic import Filter, MetricRequest, Order, Period, Threshold

    if not isinstance(value, dict):
        return tuple(map(_decoded, value)) if isinstance(value, list) else value
    ((kind, content),) = value.items()
    if isinstance(content, str):
        return msgspec.convert(content, {"date": dt.date, "datetime": dt.datetime, "Decimal": Decimal}[kind])
    records = {one.__name__: one for one in (dict, Filter, MetricRequest, Order, Period, Threshold)}
    return records[kind](**{name: _decoded(member) for name, member in content.items()})
