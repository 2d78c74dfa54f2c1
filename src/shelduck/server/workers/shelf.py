"""Recent answers, held in a worker so that their owners can page, chart, export and rate them."""

import datetime as dt
import threading
import time
from collections import OrderedDict
from typing import NamedTuple

from shelduck.engine import Result

_ANSWERS_PER_USER = 50
_CELLS = 2_000_000


class Given(NamedTuple):
    """An answer as it was given. `access` stands for the role, the policy and the claims that it was given under."""

    access: str
    question: str
    source: str
    sql: str
    day: dt.date
    result: Result | None


class Shelf:
    """Each user's oldest go first. When the rows of all are too many, those of the user with the most go."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: dict[str, OrderedDict[str, tuple[float, Given]]] = {}
        self._cells: dict[str, int] = {}
        self._total = 0
        self._lock = threading.Lock()

    def put(self, user: str, id: str, given: Given) -> None:
        with self._lock:
            held = self._held.setdefault(user, OrderedDict())
            self._remove(user, id)
            held[id] = time.monotonic(), given
            self._count(user, _cells(given))
            if len(held) > _ANSWERS_PER_USER:
                self._remove(user, next(iter(held)))
            while self._total > _CELLS:
                most = max(self._cells, key=self._cells.__getitem__)
                if (oldest := next(iter(self._held[most]))) == id:
                    break
                self._remove(most, oldest)

    def get(self, user: str, id: str) -> Given | None:
        with self._lock:
            if not (entry := self._held.get(user, OrderedDict()).pop(id, None)):
                return None
            self._held[user][id] = time.monotonic(), entry[1]
            return entry[1]

    def forget(self, user: str, prefix: str = "") -> None:
        with self._lock:
            for id in [id for id in self._held.get(user, ()) if id.startswith(prefix)]:
                self._remove(user, id)

    def sweep(self) -> None:
        before = time.monotonic() - self._seconds
        with self._lock:
            for user, held in list(self._held.items()):
                while held and next(iter(held.values()))[0] < before:
                    self._remove(user, next(iter(held)))
                if not held:
                    del self._held[user], self._cells[user]

    def _remove(self, user: str, id: str) -> None:
        if entry := self._held[user].pop(id, None):
            self._count(user, -_cells(entry[1]))

    def _count(self, user: str, cells: int) -> None:
        self._cells[user] = self._cells.get(user, 0) + cells
        self._total += cells


def _cells(given: Given) -> int:
    """One result never counts for more than half, so that a very large one leaves room for other users'."""
    return min(given.result.row_count * len(given.result.columns), _CELLS // 2) if given.result else 0
