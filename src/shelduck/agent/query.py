"""A statement as the gate reads it, for the checks that only a model's SQL gets."""

from typing import NamedTuple

from shelduck.agent.desk import Desk, kept
from shelduck.engine.gate import Gate, Passed
from shelduck.engine.names import Names
from shelduck.engine.statement import Statement
from shelduck.errors import ShelduckError


class Query(NamedTuple):
    statement: Statement
    passed: Passed

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(view.table for view in self.passed.views))


def read_query(desk: Desk, sql: str) -> Query | None:
    """None for text that the door would not take as a query. Nothing is bound or run."""
    gate = Gate(kept(desk, _names), dict.fromkeys(desk.door.temps()), lambda _: False)
    try:
        statement = desk.door.parse(sql)
        return Query(statement, gate.check(statement.root))
    except (ShelduckError, RecursionError):
        return None


def _names(desk: Desk) -> Names:
    return Names(desk.rights)
