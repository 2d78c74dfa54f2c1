"""Whether an answer's rows are the gold's."""

import contextlib
import datetime as dt
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec

from shelduck.errors import ShelduckError
from shelduck.evals.cases import Turn
from shelduck.sql import tree
from shelduck.sql.text import fold

_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\([\d, ]+\)|FLOAT|DOUBLE|BIGNUM")
_NOISE = {"DOUBLE": 1e-9, "FLOAT": 1e-6}
"""The relative error that summing in another order can make. Other numbers must be equal."""


class Table(msgspec.Struct):
    """Its values are as JSON has them, wherever it was computed."""

    columns: list[str]
    types: list[str]
    rows: list[list[Any]]


def difference(answer: Table, gold: Table, gold_sql: str, turn: Turn) -> str:
    """The first way in which they differ, or nothing."""
    if (paired := _paired(answer, gold)) is None or (len(answer.columns) > len(paired) and not turn.extra_columns):
        return f"The columns are {_listed(answer)}, and the gold's are {_listed(gold)}."
    if len(answer.rows) != len(gold.rows):
        return f"It has {len(answer.rows):,} rows, and the gold has {len(gold.rows):,}."
    ours = [[_cell(row[at], answer.types[at]) for at in paired] for row in answer.rows]
    golds = [[_cell(*pair) for pair in zip(row, gold.types, strict=True)] for row in gold.rows]
    noise = [max(_NOISE.get(answer.types[at], 0), _NOISE.get(gold.types[its], 0)) for its, at in enumerate(paired)]

    def differ(one: list[Any], other: list[Any], columns: Sequence[int]) -> bool:
        return not all(_same(one[at], other[at], noise[at], turn.tolerance) for at in columns)

    for one, other in zip(sorted(ours, key=_sort_key), sorted(golds, key=_sort_key), strict=True):
        if differ(one, other, range(len(paired))):
            return f"It has the row {_shown(one)} where the gold has {_shown(other)}."
    keys = [] if turn.ordered is False or len(ours) < 2 else _order_keys(gold_sql, gold.columns)
    keys = keys or (list(range(len(paired))) if turn.ordered else [])
    for number, (one, other) in enumerate(zip(ours, golds, strict=True), 1):
        if differ(one, other, keys):
            return f"The rows are in another order: row {number} is {_shown(one)}, not {_shown(other)}."
    return ""


def _paired(answer: Table, gold: Table) -> list[int] | None:
    """For each gold column, the answer's of its name, or else the next of its kind. Values never decide."""
    free = dict(enumerate(map(fold, answer.columns)))
    paired: dict[int, int] = {}
    for its, name in enumerate(map(fold, gold.columns)):
        if (at := next((at for at in free if free[at] == name), None)) is not None:
            paired[its] = at
            del free[at]
    for its in (its for its in range(len(gold.columns)) if its not in paired):
        alike = [at for at in free if _kind(answer.types[at]) == _kind(gold.types[its])] or list(free)
        if not alike:
            return None
        paired[its] = alike[0]
        del free[alike[0]]
    return [paired[its] for its in range(len(gold.columns))]


def _order_keys(sql: str, columns: list[str]) -> list[int]:
    """The columns that the query sorts by, so that ties may fall either way; all, if it sorts by anything else."""
    try:
        with contextlib.closing(tree.scratch()) as db:
            modifiers = tree.parse(db, sql).get("modifiers", ())
    except ShelduckError:
        return list(range(len(columns))) if re.search(r"(?i)order\s+by[^)]*$", sql) else []
    names = list(map(fold, columns))
    keys = []
    for term in (order["expression"] for modifier in modifiers for order in modifier.get("orders", ())):
        name = fold(term["column_names"][0]) if len(term.get("column_names", ())) == 1 else None
        if name is None or names.count(name) != 1:
            return list(range(len(columns)))
        keys.append(names.index(name))
    return keys


def _kind(type: str) -> str:
    return "number" if _NUMBER.fullmatch(type) else "time" if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", type) else "other"


def _cell(value: Any, type: str) -> Any:
    kind = _kind(type) if value is not None else None
    if kind == "number":
        return number if (number := Decimal(str(value))).is_finite() else str(number)
    if kind == "time":  # both sides are in the project's zone, and a date is its midnight
        with contextlib.suppress(ValueError):
            return dt.datetime.fromisoformat(value).replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    return value


def _same(one: Any, other: Any, noise: float, tolerance: float) -> bool:
    if type(one) is not type(other):
        return False
    if type(one) is Decimal and one != other:
        return abs(one - other) <= tolerance or (noise > 0 and math.isclose(one, other, rel_tol=noise, abs_tol=1e-12))
    return bool(one == other)


def _sort_key(row: list[Any]) -> tuple[Any, ...]:
    """Numbers come last, first roughly, so that their noise does not pair the wrong rows."""
    numbers = [cell for cell in row if type(cell) is Decimal]
    rough = [float(f"{number:.6e}") for number in numbers]
    return ["" if type(cell) is Decimal else repr(cell) for cell in row], rough, numbers


def _listed(table: Table) -> str:
    return f"({', '.join(table.columns)})"


def _shown(row: list[Any]) -> str:
    return f"({', '.join('NULL' if cell is None else str(cell)[:60] for cell in row[:12])})"
