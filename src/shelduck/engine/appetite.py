"""Guesses how much of its files a statement will read, so that they can be fetched ahead and not in vain."""

import math
from collections.abc import Iterable

from shelduck.engine.gate import Passed
from shelduck.sources.base import Appetite
from shelduck.sql import tree
from shelduck.sql.text import CLOCK_WORDS, fold


def guess(passed: Passed, keys: Iterable[str]) -> Appetite:
    """A condition on values, a join or a LIMIT can each make DuckDB skip row groups."""
    nodes = list(tree.walk(passed.roots))
    conditions = tree.walk([node.get("where_clause") for node in nodes])
    tested = {fold(node["column_names"][-1]) for node in conditions if node.get("class") == "COLUMN_REF"}
    if tested - CLOCK_WORDS - set(map(fold, keys)) or any(node.get("type") in ("JOIN", "SHOW_REF") for node in nodes):
        return Appetite()
    for query in nodes:
        modifiers = {modifier["type"]: modifier for modifier in query.get("modifiers", ())}
        if "LIMIT_MODIFIER" in modifiers and not _groups(query):
            if "ORDER_MODIFIER" not in modifiers:
                return Appetite(peeks=True)
            limit = modifiers["LIMIT_MODIFIER"].get("limit") or {}  # other columns are read for the top rows only
            count = str(limit.get("literal", {}).get("text") or limit.get("value", {}).get("value"))
            return Appetite(int(count) if count.isdecimal() else 0)
    return Appetite(math.inf)


def _groups(query: tree.Node) -> bool:
    return bool(query.get("group_expressions")) or query.get("aggregate_handling") == "FORCE_AGGREGATES"
