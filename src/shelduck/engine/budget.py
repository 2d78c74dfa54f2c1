"""What a served or agent session may spend in an hour."""

import operator
import threading
import time
from collections import deque
from collections.abc import Iterable

from shelduck.config.settings import Limits
from shelduck.errors import Refused

_MINUTE, _HOUR = 60, 3600


class Budget:
    """Counts statements, failed ones too, partitions and engine time over the last hour, a minute at a time."""

    def __init__(self, limits: Limits) -> None:
        self._limits = (limits.hourly_statements, limits.hourly_partitions, limits.hourly_engine_seconds)
        self._spent: deque[tuple[float, list[float]]] = deque()
        self._totals = [0.0, 0.0, 0.0]
        self._lock = threading.Lock()

    def admit(self, partitions: int = 0) -> None:
        """Refuse unless there is room for one more statement that reads this many partitions."""
        with self._lock:
            while self._spent and self._spent[0][0] < time.monotonic() - _HOUR:
                _add(self._totals, map(operator.neg, self._spent.popleft()[1]))
            names = ("statements", "partitions", "seconds of engine time")
            for name, total, more, limit in zip(names, self._totals, (1, partitions, 0), self._limits, strict=True):
                if total + more > limit:
                    raise Refused(f"This session has used up its budget of {limit:,g} {name} an hour. Try again later.")

    def charge(self, partitions: int, seconds: float) -> None:
        with self._lock:
            if not self._spent or self._spent[-1][0] < time.monotonic() - _MINUTE:
                self._spent.append((time.monotonic(), [0.0, 0.0, 0.0]))
            for amounts in (self._spent[-1][1], self._totals):
                _add(amounts, (1, partitions, seconds))


def _add(totals: list[float], amounts: Iterable[float]) -> None:
    totals[:] = map(operator.add, totals, amounts)
