"""Decides whether a query's conditions may be pushed below a row filter.

DuckDB 1.5 evaluates a pushed condition on hidden rows too, and one that fails there tells of them. So pushdown is kept
only for conditions that cannot fail. Columns are followed by name, which can err either way; the door therefore also
runs any statement that fails again, on a copy of the visible rows.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shelduck.engine import functions
from shelduck.sql import tree
from shelduck.sql.text import fold
from shelduck.sql.tree import Node

_TOTAL = {
    "text": "lower upper lcase ucase trim ltrim rtrim concat || monthname dayname",
    "number": "length len year month day quarter week hour minute isodow dayofweek isoyear",
    "truth": "~~ !~~ ~~* !~~* starts_with ends_with prefix suffix",
}
_TOTAL_KINDS = {name: kind for kind, names in _TOTAL.items() for name in names.split()}
"""Functions that fail on no value, and the kind that each returns."""
_TOTAL_WITH_CONSTANTS = {"substring": "text", "substr": "text", "date_part": "number", "date_trunc": "time"}
"""Those that fail on no value of their one argument that is not a constant."""
_PLAIN_OPERATORS = ("OPERATOR_NOT", "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "CONJUNCTION_AND", "CONJUNCTION_OR")
_KEEPS_KIND = frozenset({"min", "max", "first", "last", "any_value", "lag", "lead", "+", "-"})


class _Value(NamedTuple):
    """`raw`: comes from rows that the filter may not have seen yet. `settled`: computed after the filter."""

    kinds: frozenset[str] = frozenset()
    raw: bool = False
    settled: bool = False
    fails: bool = False


_UNKNOWN = _Value(frozenset({"unknown", "anything"}), raw=True)


@functools.lru_cache(256)
def kind_of(sql_type: str) -> str:
    name = sql_type.upper()
    if re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DECIMAL[^[]*|NUMERIC|FLOAT|DOUBLE", name):
        return "number"
    if re.fullmatch(r"DATE|TIMESTAMP[^[]*", name):
        return "time"
    return {"VARCHAR": "text", "TEXT": "text", "BOOLEAN": "truth"}.get(name, name)


class Risk(NamedTuple):
    """`hidden`: a condition can fail on a hidden row. `early`: something can fail before all conditions are applied."""

    hidden: bool
    early: bool


def assess(relations: list[Node], columns: Iterable[tuple[str, str, bool]]) -> Risk:
    """`relations` are the query's nodes other than expressions; `columns` each name, type and "has hidden rows"."""
    return _Analysis(relations, columns).risk()


class _Analysis:
    def __init__(self, relations: list[Node], columns: Iterable[tuple[str, str, bool]]) -> None:
        self._conditions: list[Node] = []
        self._stored: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        self._defined: dict[str, list[Node | None]] = defaultdict(list)
        self._known: dict[str, _Value] = {}
        self._merged: list[str] = []
        self._pivots = False
        self._blocks = 0
        for node in relations:
            self._collect(node)
        if self._conditions or self._merged:
            for name, sql_type, hidden in columns:
                self._stored[fold(name)].append((sql_type, hidden))

    def risk(self) -> Risk:
        values = [self._value(term) for condition in self._conditions for term in tree.conjuncts(condition)]
        values += [_compared([self._column(name)]) for name in self._merged]
        hidden = self._pivots or any(value.fails and value.raw for value in values)
        return Risk(hidden, hidden or self._blocks > 1 or any(value.fails for value in values))

    def _collect(self, node: Node) -> None:
        self._conditions += [node[key] for key in ("where_clause", "having", "qualify", "condition") if key in node]
        self._blocks += node["type"] in ("SELECT_NODE", "TABLE_FUNCTION")
        self._merged += map(fold, node.get("using_columns", ()))
        self._pivots |= node["type"] == "PIVOT" or node.get("ref_type") == "NATURAL"
        for item in node.get("select_list", ()):
            if item["alias"]:
                self._defined[fold(item["alias"])].append(item)
            for entry in item.get("replace_list", ()):
                self._define([entry["key"]], [entry["value"]])
            for entry in item.get("rename_list", ()):
                self._define([entry["value"]], None)
        for _, aliases, body in tree.ctes(node):
            for items in _select_lists(body) if aliases else ():
                self._define(aliases, items)
        if aliases := node.get("column_name_alias", []):
            for items in _select_lists(node["subquery"]["node"]) if node["type"] == "SUBQUERY" else [None]:
                self._define(aliases, items)
        if node["type"] == "SET_OPERATION_NODE":
            first, *others = _select_lists(node)
            for items in others if first else ():
                self._define([i.get("alias") or "".join(i.get("column_names", ())[-1:]) for i in first or ()], items)

    def _define(self, names: list[str], items: list[Node] | None) -> None:
        for at, name in enumerate(names):
            if name:
                self._defined[fold(name)].append(items[at] if items and at < len(items) else None)

    def _column(self, name: str) -> _Value:
        if name not in self._known:
            stored = [_Value(frozenset({kind_of(kind)}), raw=hidden) for kind, hidden in self._stored.get(name, ())]
            self._known[name] = _joined(stored)  # what an alias that mentions its own name sees
            values = stored + [self._value(item) if item else _UNKNOWN for item in self._defined.get(name, ())]
            if stored and len(values) == len(stored):
                return self._known[name]
            clock = _Value(frozenset({"time"})) if name in functions.CLOCK else _UNKNOWN
            self._known[name] = _joined(values)._replace(settled=all(v.settled for v in values)) if values else clock
        return self._known[name]

    def _value(self, node: Node) -> _Value:
        kind = node["class"]
        if kind == "COLUMN_REF":
            return self._column(fold(node["column_names"][-1]))
        if kind == "CONSTANT":
            return _constant(node)
        if kind == "SUBQUERY":
            lists = _select_lists(node["subquery"]["node"]) if node["subquery_type"] != "EXISTS" else []
            values = [self._value(items[0]) if items else _UNKNOWN for items in lists]
            return _compared([*values, self._value(node["child"])], "truth") if "child" in node else _joined(values)
        operands = [child for child in tree.children(node) if child.get("class") not in (None, "TYPE")]
        values = [self._value(child) for child in operands]
        if kind in ("FUNCTION", "WINDOW"):
            return _called(node, values)
        if kind in ("COMPARISON", "BETWEEN") or node["type"] in ("COMPARE_IN", "COMPARE_NOT_IN"):
            return _compared(values, "truth")
        if node["type"] in _PLAIN_OPERATORS:
            return _as(
                _joined(values),
                "truth",
                fails=any(value.kinds - {"truth"} for value in values) and "NULL" not in node["type"],
            )
        if node["type"] == "OPERATOR_COALESCE":
            return _compared(values)
        if kind == "CASE":
            results = {id(node["else_expr"]), *(id(check["then_expr"]) for check in node["case_checks"])}
            outcome = _compared([value for child, value in zip(operands, values, strict=True) if id(child) in results])
            return _joined([*values, outcome])._replace(kinds=outcome.kinds)
        if kind == "CAST":
            target = kind_of(node.get("cast_type", {}).get("id", ""))
            harmless = (
                node["try_cast"]
                or target == "text"
                or (target != "number" and values[0].kinds <= {target, f"'{target}"})
            )
            return _as(values[0], target, fails=not harmless and bool(values[0].raw or values[0].kinds != {"number"}))
        return _UNKNOWN._replace(fails=True)


def _select_lists(query: Node) -> Iterator[list[Node] | None]:
    """The select list of each branch; None where a star hides the positions."""
    if "select_list" in query:
        yield None if any(item["class"] == "STAR" for item in query["select_list"]) else query["select_list"]
    else:
        for branch in tree.branches(query):
            yield from _select_lists(branch)


def _constant(node: Node) -> _Value:
    """A string constant takes the type beside it. Its kind says, after a quote mark, which other one it fits."""
    if (text := tree.text_of(node)) is None:
        return _Value(frozenset() if node["value"]["is_null"] else frozenset({kind_of(node["value"]["type"]["id"])}))
    if re.fullmatch(r"\d{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])( ([01]\d|2[0-3])(:[0-5]\d){1,2})?", text):
        return _Value(frozenset({"'time"}))
    return _Value(
        frozenset({"'number" if re.fullmatch(r"-?\d{1,9}", text) else "'truth" if text in ("t", "f") else "'"})
    )


def _joined(values: list[_Value]) -> _Value:
    if len(values) == 1:
        return values[0]
    kinds, raw, settled, fails = _Value()
    for value in values:
        kinds, raw, settled, fails = kinds | value.kinds, raw | value.raw, settled | value.settled, fails | value.fails
    return _Value(kinds, raw, settled, fails)


def _as(value: _Value, kind: str, *, fails: bool) -> _Value:
    """The result of an operation. One that needs an aggregate runs after the filter, so its failure tells nothing."""
    return _Value(frozenset({kind}), value.raw, value.settled, value.fails or (fails and not value.settled))


def _compared(values: list[_Value], result: str | None = None) -> _Value:
    """Operands that are cast to one type, which can fail unless they are of one kind."""
    value = _joined(values)
    typed = {kind for kind in value.kinds if not kind.startswith("'")} or {"text"}
    kind = min(typed)
    fails = len(typed) > 1 or (kind != "text" and not value.kinds <= {kind, f"'{kind}"})
    return _Value(frozenset({result} if result else typed), value.raw, value.settled, value.fails or fails)


def _called(node: Node, values: list[_Value]) -> _Value:
    name, value = fold(node["function_name"]), _joined(values)
    if name in functions.AGGREGATE or node["class"] == "WINDOW":
        return _Value(value.kinds if name in _KEEPS_KIND else frozenset({"number"}), settled=True)
    if len(tree.name_of(node)) > 1 and node.get("schema") != "main":  # column.function()
        return _UNKNOWN._replace(fails=True)
    if name in _TOTAL_KINDS:
        return _as(value, _TOTAL_KINDS[name], fails=False)
    if name in _TOTAL_WITH_CONSTANTS:
        variable = sum(argument["class"] != "CONSTANT" for argument in tree.arguments(node))
        return _as(value, _TOTAL_WITH_CONSTANTS[name], fails=variable > 1)
    if name.startswith("to_") and name.endswith("s") and not value.raw:
        return _as(value, "INTERVAL", fails=False)
    if name in ("+", "-", "*", "/", "trunc") or name in functions.CLOCK:
        kind = "time" if value.kinds & {"time", "INTERVAL"} or name in functions.CLOCK else "number"
        varies = any(part.get("class") == "COLUMN_REF" for part in tree.walk(node)) and kind == "number"
        return _as(value, kind, fails=(value.raw or varies) and name != "/")
    return _as(value, "number" if name in ("abs", "round") else name, fails=True)
