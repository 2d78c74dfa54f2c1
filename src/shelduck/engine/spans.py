"""Weakens a condition on partition keys, for when a key is unknown or is known only to lie within a range."""

from collections.abc import Collection
from copy import deepcopy

from shelduck.engine.pruning import NULL_PREFIX, connect
from shelduck.sql import tree
from shelduck.sql.text import CLOCK_WORDS, fold
from shelduck.sql.tree import Node

LOW, HIGH = "__low_", "__high_"
"""Before a key's name: the least and the greatest value that it can have."""

_FLIPPED = {
    "COMPARE_EQUAL": "COMPARE_EQUAL",
    "COMPARE_LESSTHAN": "COMPARE_GREATERTHAN",
    "COMPARE_GREATERTHAN": "COMPARE_LESSTHAN",
    "COMPARE_LESSTHANOREQUALTO": "COMPARE_GREATERTHANOREQUALTO",
    "COMPARE_GREATERTHANOREQUALTO": "COMPARE_LESSTHANOREQUALTO",
}
_TIMES = frozenset({"date", "timestamp", "datetime"})


def weakened(node: Node, exact: Collection[str], spanned: Collection[str] = ()) -> Node | None:
    """A condition on the `exact` keys and the ends of the `spanned` ones that holds wherever `node` can."""
    if all(key in exact for key in _keys(node)):
        return node
    if node["class"] == "CONJUNCTION":
        parts = [weakened(child, exact, spanned) for child in node["children"]]
        known = [part for part in parts if part]
        if node["type"] == "CONJUNCTION_AND":
            return connect("AND", known) if known else None
        return connect("OR", known) if len(known) == len(parts) else None
    if node["class"] == "BETWEEN":
        lower = _comparison("COMPARE_GREATERTHANOREQUALTO", node["input"], node["lower"])
        upper = _comparison("COMPARE_LESSTHANOREQUALTO", node["input"], node["upper"])
        return weakened(connect("AND", [lower, upper]), exact, spanned)
    if node["type"] == "COMPARE_IN":
        return weakened(_as_equalities(node), exact, spanned)
    if node["type"] in _FLIPPED:
        for kind, side, other in _readings(node):
            if not _keys(other) and (key := _rising(side)) in spanned:
                low, high = (_with_key(side, f"{end}{key}") for end in (LOW, HIGH))
                if kind != "COMPARE_EQUAL":
                    return _comparison(kind, low if "LESS" in kind else high, other)
                below = _comparison("COMPARE_LESSTHANOREQUALTO", low, other)
                return connect("AND", [below, _comparison("COMPARE_GREATERTHANOREQUALTO", high, other)])
    return None


def constants(node: Node, key: str) -> list[Node] | None:
    """Constants of which the key must equal one."""
    if node["type"] == "COMPARE_IN":
        return constants(_as_equalities(node), key)
    if node["class"] == "CONJUNCTION":
        known = [found for child in node["children"] if (found := constants(child, key)) is not None]
        if node["type"] == "CONJUNCTION_AND":
            return min(known, key=len, default=None)
        return [each for found in known for each in found] if len(known) == len(node["children"]) else None
    if node["type"] == "COMPARE_EQUAL":
        for _, side, other in _readings(node):
            if side.get("column_names") == [key] and other["class"] == "CONSTANT":
                return [other]
    return None


def _keys(node: Node) -> list[str]:
    names = (part["column_names"][0] for part in tree.walk(node) if part.get("class") == "COLUMN_REF")
    return [name for name in names if fold(name) not in CLOCK_WORDS and not name.startswith(NULL_PREFIX)]


def _rising(node: Node) -> str | None:
    """The key that this expression never falls with."""
    if node["class"] == "COLUMN_REF":
        return str(node["column_names"][0])
    if node["class"] == "CAST" and not node.get("try_cast") and _type_name(node) in _TIMES:
        return _rising(node["child"])
    if node["class"] == "FUNCTION":
        name, arguments = fold(node["function_name"]), tree.arguments(node)
        unit = fold(tree.text_of(arguments[0]) or "") if len(arguments) == 2 else ""
        if name in ("year", "date") or (name, unit) == ("date_part", "year") or (name == "date_trunc" and unit):
            return _rising(arguments[-1]) if arguments else None
    return None


def _type_name(cast: Node) -> str:
    kind = cast.get("cast_type") or {}
    written = next((part for part in tree.walk(cast) if part.get("class") == "TYPE"), {})
    return fold(written.get("type_name") or "".join(tree.name_of(written)[-1:]) or str(kind.get("id")))


def _with_key(node: Node, name: str) -> Node:
    """A copy of a rising expression, on another column."""
    copy = deepcopy(node)
    next(part for part in tree.walk(copy) if part.get("class") == "COLUMN_REF")["column_names"] = [name]
    return copy


def _readings(node: Node) -> list[tuple[str, Node, Node]]:
    return [(node["type"], node["left"], node["right"]), (_FLIPPED[node["type"]], node["right"], node["left"])]


def _as_equalities(node: Node) -> Node:
    first, *members = node["children"]
    return connect("OR", [_comparison("COMPARE_EQUAL", first, member) for member in members])


def _comparison(kind: str, left: Node, right: Node) -> Node:
    return {"class": "COMPARISON", "type": kind, "left": left, "right": right}
