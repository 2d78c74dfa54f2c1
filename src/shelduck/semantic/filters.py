"""A filter as a SQL condition on `MARK`."""

import datetime as dt
import re

from shelduck.errors import QueryError, did_you_mean
from shelduck.semantic.request import Filter, Scalar
from shelduck.sql.template import MARK
from shelduck.sql.text import literal

_TEXT_TESTS = {"contains": "contains", "starts with": "starts_with", "ends with": "ends_with"}
_TAKES = {"is null": 0, "is not null": 0, "between": 2} | dict.fromkeys(("<", "<=", ">", ">="), 1)


def condition(test: Filter) -> str:
    operator, values = test.operator, test.values
    if operator not in (known := ("in", "not in", *_TAKES, *_TEXT_TESTS)):
        raise QueryError(f"There is no filter operator {operator!r}.{did_you_mean(str(operator), known)}")
    subject = f"The filter `{operator}` on {test.dimension}"
    if not isinstance(values, tuple | list) or not all(isinstance(value, Scalar) for value in values):
        raise QueryError(f"{subject} takes a list of texts, numbers, dates, true or false.")
    if len(values) != _TAKES.get(operator, len(values) or 1):
        count = (
            ("no value", "one value", "two values")[_TAKES[operator]] if operator in _TAKES else "at least one value"
        )
        raise QueryError(f"{subject} takes {count}.")
    if operator in ("in", "not in"):
        return _membership(values, negated=operator == "not in")
    if None in values:
        raise QueryError(f"{subject} cannot take an empty value. Use `is null`.")
    if function := _TEXT_TESTS.get(operator):
        text = f"lower(CAST({MARK} AS VARCHAR))"
        return _any([f"{function}({text}, lower({literal(str(value))}))" for value in values])
    if operator == "between":
        return f"{_compared('>=', values[0])} AND {_compared('<=', values[1])}"
    return _compared(operator, values[0]) if values else f"{MARK} {operator.upper()}"


def _membership(values: tuple[Scalar, ...], *, negated: bool) -> str:
    tests = [f"({_compared('>=', day)} AND {_compared('<=', day)})" for day in values if type(day) is dt.date]
    if plain := [literal(value) for value in values if value is not None and type(value) is not dt.date]:
        tests.append(f"{MARK} IN ({', '.join(plain)})")
    if not negated:
        return _any(tests + [f"{MARK} IS NULL"] * (None in values))
    if None in values:
        return " AND ".join([f"{MARK} IS NOT NULL", *(f"NOT {test}" for test in tests)])
    return f"(NOT {_any(tests)} OR {MARK} IS NULL)"


def _compared(operator: str, value: Scalar) -> str:
    """A date stands for its whole day, so that 15:00 on 31 March is not after 31 March."""
    if operator in ("<=", ">") and (following := _next_day(value)):
        operator, value = "<" if operator == "<=" else ">=", following
    return f"{MARK} {operator} {literal(value)}"


def _next_day(value: Scalar) -> Scalar:
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return str(dt.date.fromisoformat(value) + dt.timedelta(days=1))
        return value + dt.timedelta(days=1) if type(value) is dt.date else None
    except (ValueError, OverflowError):
        return None


def _any(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"
