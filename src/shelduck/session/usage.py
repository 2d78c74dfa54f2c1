"""Counts questions by tier and day, and keeps the words that were not understood."""

import atexit
import contextlib
import math
import os
import threading
import time

import msgspec

from shelduck.errors import SourceError, Unanswered
from shelduck.session.answer import Answer
from shelduck.store import Conflict, Store

USAGE = "usage"
"""One `Day` for each day in UTC, by its date. It holds nobody's name or text."""
WORDS = "words"
"""One list for each question that had unknown words, under its date. It belongs to the asker."""
STEPS_PER_DOUBLING = 4
_FLUSH_SECONDS = 1.0
_WORDS_KEPT, _WORD_CHARACTERS = 8, 80


class Tally(msgspec.Struct):
    """`latencies` counts questions by the logarithm of their milliseconds, in `STEPS_PER_DOUBLING`."""

    questions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latencies: dict[int, int] = {}
    hits: dict[str, int] = {}
    """How often each metric or verified query was used."""

    def add(self, other: "Tally") -> None:
        self.questions += other.questions
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.latencies |= {step: self.latencies.get(step, 0) + n for step, n in other.latencies.items()}
        self.hits |= {name: self.hits.get(name, 0) + n for name, n in other.hits.items()}


Day = dict[str, Tally]
"""By tier, or "unanswered"."""


class Meter:
    """Counts are gathered in memory and written a second later, so a killed process loses at most that much."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pending: dict[int, Day] = {}
        self._timer: threading.Timer | None = None
        self._lock, self._writing = threading.Lock(), threading.Lock()

    def count(self, user: str, outcome: Answer | Unanswered, ms: float) -> None:
        day, step = int(time.time() // 86_400), round(math.log2(max(ms, 0.01)) * STEPS_PER_DOUBLING)
        tally = Tally(1, latencies={step: 1})
        if isinstance(outcome, Unanswered):
            tier, words = "unanswered", outcome.words
        else:
            tier, words, tally.hits = outcome.source, outcome.unknown_words, dict.fromkeys(outcome.definitions, 1)
            if outcome.model_calls:
                tally.input_tokens = sum(step.input_tokens for step in outcome.trace)
                tally.output_tokens = sum(step.output_tokens for step in outcome.trace)
        self._hold(day, {tier: tally})
        if words:  # written at once, so that none is left in memory to outlive the user's erasure
            kept = [word[:_WORD_CHARACTERS].encode(errors="replace").decode() for word in words[:_WORDS_KEPT]]
            key = f"{_date(day)}/{time.time_ns():x}{os.urandom(2).hex()}"
            with contextlib.suppress(SourceError):
                self._store.put(WORDS, key, msgspec.json.encode(kept).decode(), owner=user)

    def flush(self) -> None:
        with self._writing:
            with self._lock:
                pending, timer, self._pending, self._timer = self._pending, self._timer, {}, None
            if timer:
                timer.cancel()
            for day, tallies in pending.items():
                with contextlib.suppress(SourceError):  # counts are not worth an error
                    self._write(_date(day), tallies)
            with self._lock:
                if not self._timer:
                    atexit.unregister(self.flush)

    def _hold(self, day: int, tallies: Day) -> None:
        with self._lock:
            _merge(self._pending.setdefault(day, {}), tallies)
            if not self._timer:
                self._timer = threading.Timer(_FLUSH_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.flush)

    def _write(self, date: str, tallies: Day) -> None:
        while True:
            document = self._store.get(USAGE, date)
            total = msgspec.json.decode(document.body, type=Day) if document else {}
            _merge(total, tallies)
            with contextlib.suppress(Conflict):
                body = msgspec.json.encode(total).decode()
                self._store.put(USAGE, date, body, expect=document.version if document else 0)
                return


def _merge(total: Day, more: Day) -> None:
    for tier, tally in more.items():
        total.setdefault(tier, Tally()).add(tally)


def _date(day: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(day * 86_400))
