"""What `ask` and `explain` return."""

from typing import Literal

import msgspec

from shelduck.engine import Plan, Result
from shelduck.trace import Step

Source = Literal["verified", "metric", "agent"]


class Tokens(msgspec.Struct, frozen=True):
    input: int = 0
    output: int = 0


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
    earlier_results: tuple[Result, ...] = ()
    """The tables of the other parts, where a question's parts were answered separately. `result` is the last."""

    @property
    def tokens(self) -> Tokens:
        return Tokens(sum(step.input_tokens for step in self.trace), sum(step.output_tokens for step in self.trace))

    @property
    def results(self) -> tuple[Result, ...]:
        return (*self.earlier_results, self.result) if self.result else self.earlier_results

    def __str__(self) -> str:
        return "\n".join(map(str, (self.text, *self.results)))

    def _repr_html_(self) -> str:
        import html

        table = "".join(result._repr_html_() for result in self.results)
        return f"<p><strong>{self.source}</strong> {html.escape(self.text)}</p>{table}"


class Explanation(msgspec.Struct, frozen=True):
    """How a question or statement would be answered. The agent's SQL cannot be known beforehand, so it has no plan."""

    tier: Source | Literal["sql"]
    role: str
    understood: str
    plan: Plan | None
