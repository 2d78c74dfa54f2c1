"""What `ask` and `explain` return."""

from typing import Literal

import msgspec

from shelduck.engine import Plan, Result
from shelduck.trace import Step

Source = Literal["verified", "metric", "agent"]


class Answer(msgspec.Struct, frozen=True):
    """`source` is the least certain tier that contributed. `result` is None only when a model gave no table."""

    question: str
    source: Source
    text: str
    result: Result | None
    understood: str = ""
    model_calls: int = 0
    trace: tuple[Step, ...] = ()
    language: str = "en"
    definitions: tuple[str, ...] = ()
    """The names of the metrics, or of the verified query, that it rests on."""
    unknown_words: tuple[str, ...] = ()
    """What kept the question from the tiers that need no model."""

    def __str__(self) -> str:
        return self.text if self.result is None else f"{self.text}\n{self.result}"

    def _repr_html_(self) -> str:
        import html

        table = "" if self.result is None else self.result._repr_html_()
        return f"<p><strong>{self.source}</strong> {html.escape(self.text)}</p>{table}"


class Explanation(msgspec.Struct, frozen=True):
    """How a question or statement would be answered. The agent's SQL cannot be known beforehand, so it has no plan."""

    tier: Source | Literal["sql"]
    role: str
    understood: str
    plan: Plan | None
