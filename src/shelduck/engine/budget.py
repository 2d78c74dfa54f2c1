"""What a served or agent session may spend in an hour."""

import threading
import time
from collections import deque

from shelduck.config.settings import Limits
from shelduck.errors import Refused

_HOUR = 3600


class Budget:
    """Counts statements, failed ones too, partitions and engine time over the last hour."""

    def __init__(self, limits: Limits) -> None:
        self._limits = (limits.hourly_statements, limits.hourly_partitions, limits.hourly_engine_seconds)
        self._spent: deque[tuple[float, tuple[float, float, float]]] = deque()
        self._totals = [0.0, 0.0, 0.0]
        self._lock = threading.Lock()

    def admit(self, partitions: int = 0) -> None:
        """Refuse unless there is room for one more statement that reads this many partitions."""
        with self._lock:
            while self._spent and self._spent[0][0] < time.monotonic() - _HOUR:
                self._add(self._spent.popleft()[1], -1)
            names = ("statements", "partitions", "seconds of engine time")
            for name, total, more, limit in zip(names, self._totals, (1, partitions, 0), self._limits, strict=True):
                if total + more > limit:
                    raise Refused(f"This session has used up its budget of {limit:,g} {name} an hour. Try again later.")

    def charge(self, partitions: int, seconds: float) -> None:
        with self._lock:
            self._spent.append((time.monotonic(), (1, partitions, seconds)))
            self._add(self._spent[-1][1], 1)

    def _add(self, amounts: tuple[float, float, float], sign: int) -> None:
        self._totals = [total + sign * amount for total, amount in zip(self._totals, amounts, strict=True)]
