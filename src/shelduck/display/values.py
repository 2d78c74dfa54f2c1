"""Single values in words."""

from collections.abc import Sequence
from typing import Any, Protocol


class Rows(Protocol):
    """What is shown: an engine `Result`."""

    columns: list[str]
    types: list[str]
    row_count: int

    def page(self, offset: int, limit: int) -> Sequence[tuple[Any, ...]]: ...


def sentence(understood: str, result: Rows, language: str) -> str:
    """The text of an answer that needed no model: what was understood and, if it is one value, that value."""
    if result.row_count == 1 and len(result.columns) == 1:
        return f"{understood}{'：' if language == 'zh' else ': '}{result.page(0, 1)[0][0]}"
    return understood
