"""DuckDB's tree of an expression, as typed SQL for the engine."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from shelduck.engine import functions
from shelduck.engine.remote import aggregates, scalars
from shelduck.engine.remote.values import Types, Untranslatable, Value
from shelduck.sql import tree
from shelduck.sql.text import CLOCK_WORDS, fold
from shelduck.sql.tree import Node

Named = list[tuple[str, Value]]

_SIGNS = {
    "EQUAL": "=",
    "NOTEQUAL": "<>",
    "LESSTHAN": "<",
    "GREATERTHAN": ">",
    "LESSTHANOREQUALTO": "<=",
    "GREATERTHANOREQUALTO": ">=",
    "DISTINCT_FROM": "IS DISTINCT FROM",
    "NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
_FOLDED = ("CONSTANT", "CAST", "TYPE", "COMPARISON", "BETWEEN", "CONJUNCTION", "OPERATOR", "CASE", "FUNCTION")
_NOT_FOLDED = (
    functions.AGGREGATE | functions.RANDOM | {"unnest", "unlist", "generate_subscripts", "regexp_split_to_table"}
)


class Scope(NamedTuple):
    """What names mean at one place in a query. `columns` are those of its FROM clause, in the order of a star."""

    columns: Named
    tables: dict[str, Named]
    outer: "Scope | None" = None
    aliases: dict[str, Node] | None = None
    grouped: Collection[str] | None = None
    """In HAVING, where an alias hides a column that is not one of these."""
    lateral: bool = False
    """Whether these are the tables to the left of a subquery, which the engine cannot reach from it."""


class Key(NamedTuple):
    """A term of an ORDER BY."""

    value: Value
    direction: str

    @property
    def sql(self) -> str:
        nan = f"is_nan({self.value.sql}) {self.direction}, " * (self.value.may_be_nan and "DESC" in self.direction)
        return f"{nan}{self.value.plain} {self.direction}"


def direction(order: Node) -> str:
    nulls = "FIRST" if "FIRST" in order["null_order"] else "LAST"
    return f"{'DESC' if order['type'] == 'DESCENDING' else 'ASC'} NULLS {nulls}"


def find(named: Named, name: str) -> Value | None:
    return next((value for own, value in named if own == name), None)


def is_aggregated(node: Node) -> bool:
    if node.get("class") == "FUNCTION" and fold(node["function_name"]) in functions.AGGREGATE:
        return True
    return any(map(is_aggregated, (child for child in tree.children(node) if "class" in child)))


class Expressions:
    """`subquery` translates a query inside an expression, to its SQL and the type of each column."""

    def __init__(self, types: Types, subquery: Callable[[Node, Scope], tuple[str, list[Value]]]) -> None:
        self._types, self._subquery = types, subquery

    def value(self, node: Node, scope: Scope) -> Value:
        types, kind = self._types, node["class"]
        if self._is_constant(node, scope):
            return types.constant(types.source(node))
        if kind == "COLUMN_REF":
            if found := self._column([*map(fold, node["column_names"])], scope):
                return found
            raise Untranslatable(f"the reference {'.'.join(node['column_names'])}")
        if kind == "CAST" and not node["try_cast"]:
            blank = {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": ["a0"]}
            child = self.value(node["child"], scope)
            return types.cast(child, types.of(types.source(node | {"child": blank}), [Value("", child.type)]))
        if kind == "COMPARISON":
            sign = _SIGNS[node["type"].removeprefix("COMPARE_")]
            return types.compare(sign, *self.values([node["left"], node["right"]], scope))
        if kind == "BETWEEN" and node["type"] == "COMPARE_BETWEEN":
            middle, low, high = types.unite(self.values([node["input"], node["lower"], node["upper"]], scope))
            return Value(
                f"({types.compare('<=', low, middle).sql} AND {types.compare('<=', middle, high).sql})", "BOOLEAN"
            )
        if kind == "CONJUNCTION":
            word = node["type"].removeprefix("CONJUNCTION_")
            return Value(f"({f' {word} '.join(self.truth(child, scope) for child in node['children'])})", "BOOLEAN")
        if kind == "CASE":
            checks = [(check["when_expr"], check["then_expr"]) for check in node["case_checks"]]
            return self._case(checks, node["else_expr"], scope)
        if kind == "OPERATOR":
            return self._operator(node["type"], self.values(node["children"], scope))
        if kind == "SUBQUERY":
            return self._nested(node, scope)
        if kind in ("FUNCTION", "WINDOW"):
            return self._call(node, scope)
        raise Untranslatable("TRY_CAST" if kind == "CAST" else f"a {kind.lower().replace('_', ' ')} expression")

    def values(self, nodes: Iterable[Node], scope: Scope) -> list[Value]:
        return [self.value(node, scope) for node in nodes]

    def truth(self, node: Node, scope: Scope) -> str:
        return self._types.truth(self.value(node, scope))

    def _is_constant(self, node: Node, scope: Scope) -> bool:
        """DuckDB computes such an expression here, the clock too, so any function may stand in it."""
        if node["class"] == "COLUMN_REF":
            name = fold(".".join(node["column_names"]))
            return name in CLOCK_WORDS and not self._column([name], scope)
        if node["class"] not in _FOLDED or fold(node.get("function_name", "")) in _NOT_FOLDED:
            return False
        if "function_name" in node and tree.name_of(node)[:-1] not in ((), ("main",)):
            return False
        return all(self._is_constant(child, scope) for child in tree.children(node) if "class" in child)

    def _column(self, name: list[str], scope: Scope | None) -> Value | None:
        while scope and len(name) <= 2:
            found = find(scope.tables.get(name[0], []), name[1]) if name[1:] else find(scope.columns, name[0])
            if found and scope.lateral:
                raise Untranslatable("a lateral subquery")
            aliases = dict(scope.aliases or {})
            alias = None if name[1:] else aliases.pop(name[0], None)
            if alias and (not found or (scope.grouped is not None and found.written not in scope.grouped)):
                return self.value(alias, scope._replace(aliases=aliases, grouped=None))
            if found or (name[1:] and find(scope.columns, name[0])):  # the latter is a struct's field
                return found
            scope = scope.outer
        return None

    def _case(self, checks: list[tuple[Node, Node]], otherwise: Node, scope: Scope) -> Value:
        *results, last = self._types.unite(self.values([*(then for _, then in checks), otherwise], scope))
        arms = (
            f"WHEN {self.truth(when, scope)} THEN {then.sql}" for (when, _), then in zip(checks, results, strict=True)
        )
        return Value(f"CASE {' '.join(arms)} ELSE {last.sql} END", last.type)

    def _operator(self, kind: str, operands: list[Value]) -> Value:
        if kind == "OPERATOR_NOT":
            return Value(f"(NOT {self._types.truth(operands[0])})", "BOOLEAN")
        if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
            return Value(f"({operands[0].sql} IS {'NOT ' * ('NOT' in kind)}NULL)", "BOOLEAN")
        if kind not in ("OPERATOR_COALESCE", "COMPARE_IN", "COMPARE_NOT_IN"):
            raise Untranslatable(f"the operator {kind.removeprefix('OPERATOR_').lower()}")
        first, *others = self._types.unite(operands)
        listed = ", ".join(value.plain for value in others)
        if kind == "OPERATOR_COALESCE":
            return Value(f"coalesce({first.sql}, {listed})", first.type) if others else first
        if first.may_be_nan and any(value.may_be_nan for value in others):
            raise Untranslatable("IN over floating-point columns")
        return Value(f"({first.plain} {'NOT ' * ('NOT' in kind)}IN ({listed}))", "BOOLEAN")

    def _nested(self, node: Node, scope: Scope) -> Value:
        sql, columns = self._subquery(node["subquery"]["node"], scope._replace(grouped=None))
        if node["subquery_type"] == "EXISTS":
            return Value(f"(EXISTS ({sql}))", "BOOLEAN")
        if node["subquery_type"] == "SCALAR" and len(columns) == 1:
            return Value(f"({sql})", columns[0].type, exact=columns[0].exact)
        if node["subquery_type"] != "ANY" or node["comparison_type"] != "COMPARE_EQUAL" or len(columns) != 1:
            raise Untranslatable("ANY or ALL with a subquery")
        sought, member = self._types.unite([self.value(node["child"], scope), columns[0]._replace(written="m.v")])
        if sought.may_be_nan and member.may_be_nan:
            raise Untranslatable("IN over floating-point columns")
        sql = sql if member.written == "m.v" else f"SELECT {member.sql} FROM ({sql}) AS m (v)"
        return Value(f"({sought.plain} IN ({sql}))", "BOOLEAN")

    def _call(self, node: Node, scope: Scope) -> Value:
        name, arguments = fold(node["function_name"]), tree.arguments(node)
        renamed = any(argument.get("name") for argument in node.get("arguments", ()))
        if tree.name_of(node)[:-1] not in ((), ("main",)) or renamed or any(a.get("alias") for a in arguments):
            raise Untranslatable(f"this way of calling {name}")
        if node.get("order_bys", {}).get("orders") or node.get("arg_orders"):
            raise Untranslatable(f"ORDER BY inside {name}")
        if name == "if" and len(arguments) == 3:
            return self._case([(arguments[0], arguments[1])], arguments[2], scope)
        if name not in functions.AGGREGATE:
            return scalars.call(self._types, name, self.values(arguments, scope))
        scope = scope._replace(grouped=None)
        extra = [node[key] for key in ("offset_expr", "default_expr") if key in node]
        operands = self.values([*arguments, *extra], scope)
        over = self._window(node, scope) if node["class"] == "WINDOW" else ""
        if name in aggregates.RANKS or name in aggregates.NEIGHBOURS:
            return aggregates.ranked(self._types, name, operands, " IGNORE NULLS" * node["ignore_nulls"] + over)
        only = self.truth(condition, scope) if (condition := node.get("filter") or node.get("filter_expr")) else ""
        return aggregates.aggregate(self._types, name, operands, distinct=node["distinct"], only=only, over=over)

    def _window(self, node: Node, scope: Scope) -> str:
        name, edges = fold(node["function_name"]), f"{node['start']} {node['end']}"
        framed = name not in (*aggregates.RANKS, "lag", "lead")
        keys = [Key(self.value(order["expression"], scope), direction(order)) for order in node.get("orders", ())]
        whole = edges == "UNBOUNDED_PRECEDING UNBOUNDED_FOLLOWING" or "ROWS" not in edges
        if not keys and (name in (*aggregates.RANKS, *aggregates.NEIGHBOURS) or not whole):
            raise Untranslatable(f"{name} over a window with no ORDER BY")
        if node["exclude_clause"] != "NO_OTHER" or re.search(r"GROUPS|EXPR_\w+_RANGE", edges):
            raise Untranslatable("this window frame")

        def edge(side: str) -> str:
            words = re.sub("_(ROWS|RANGE)$", "", node[side]).replace("_", " ")
            rows = self.value(node[f"{side}_expr"], scope).text if "EXPR" in words else "0"
            if not (rows or "").isdigit():
                raise Untranslatable("this window frame")
            return words.replace("EXPR", str(rows))

        parts = ", ".join(value.plain for value in self.values(node.get("partitions", ()), scope))
        clauses = [parts and f"PARTITION BY {parts}", "ORDER BY " * bool(keys) + ", ".join(key.sql for key in keys)]
        if keys and framed:
            clauses.append(f"{'ROWS' if 'ROWS' in edges else 'RANGE'} BETWEEN {edge('start')} AND {edge('end')}")
        return f" OVER ({' '.join(filter(None, clauses))})"
