"""The steps by which an answer was reached."""

from collections.abc import Callable

import msgspec


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """`kind` is "match", "sql", "model", "tool", "route" or "check". It holds nothing that the caller may not see."""

    kind: str
    summary: str
    ms: float = 0.0
    sql: str = ""
    rows: int | None = None
    error: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class Trace:
    """Collects steps, and passes each to `listener` as it happens."""

    def __init__(self, listener: Callable[[Step], None] | None = None) -> None:
        self.steps: list[Step] = []
        self._listener = listener

    def add(self, step: Step) -> None:
        self.steps.append(step)
        if self._listener:
            self._listener(step)
