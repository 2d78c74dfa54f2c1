"""verified/*.yaml: reviewed SQL, and the questions that it answers."""

import re
from typing import Literal

from shelduck.config.base import Value

SLOT = re.compile(r"\{(\w+)\}")


class DimensionSlot(Value, frozen=True):
    dimension: str


SlotType = Literal["integer", "number", "date", "string", "period"] | DimensionSlot


class VerifiedQuery(Value, frozen=True):
    name: str
    questions: tuple[str, ...]
    sql: str
    parameters: dict[str, SlotType] = {}
    description: str = ""

    @property
    def bound_names(self) -> set[str]:
        """The `$names` that the SQL may use."""
        names = {"today"}
        for name, kind in self.parameters.items():
            names |= {f"{name}_start", f"{name}_end"} if kind == "period" else {name}
        return names
