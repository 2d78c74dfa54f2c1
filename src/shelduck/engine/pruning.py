"""Proves, from a query's tree, which partitions can matter to it.

Each mention of a partitioned table is a `Use`. A condition is attached to it only where leaving out the rows that fail
the condition cannot change the result. Whatever is not understood attaches nothing, so the table is read whole.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from shelduck.engine import functions
from shelduck.engine.gate import temp_name
from shelduck.engine.keys import Item, Key, Outputs, Use, equalities, led, linked, made_nullable, merged_on, resolve
from shelduck.engine.names import Name, View
from shelduck.engine.statement import Statement
from shelduck.errors import Refused
from shelduck.sql import tree
from shelduck.sql.text import CLOCK_WORDS, fold
from shelduck.sql.tree import Node

NULL_PREFIX = "__null_"
"""Before a key's name in a condition: NULL, of that key's type."""

_MAX_STEPS = 20_000
_PURE = frozenset({"CONSTANT", "CAST", "TYPE", "COMPARISON", "BETWEEN", "CONJUNCTION", "OPERATOR", "CASE", "COLLATE"})


class _Cte(NamedTuple):
    body: Node | None
    aliases: bool
    scope: Mapping[str, "_Cte"]


def connect(kind: str, terms: list[Node]) -> Node:
    return terms[0] if len(terms) == 1 else {"class": "CONJUNCTION", "type": f"CONJUNCTION_{kind}", "children": terms}


class Prover:
    """`find` resolves a table's name, and `keys` gives its usable partition keys with their types.

    `shadowed` says whether a word such as current_date could be a column here, and `columns` what a star stands for.
    """

    def __init__(
        self,
        find: Callable[[Name], View | None],
        keys: Callable[[View], Mapping[str, str]],
        temps: Mapping[str, Statement | None],
        shadowed: Callable[[str], bool],
        columns: Callable[[View], Iterable[str]] | None = None,
    ) -> None:
        self._columns = columns
        self._find, self._keys, self._temps, self._shadowed = find, keys, temps, shadowed
        self._uses: list[Use] = []
        self._steps = 0
        self._reading = True
        self._describe_reads = False

    def uses(self, statement: Statement) -> list[Use]:
        self._describe_reads = statement.open_pivot  # its column names come from the data
        self._query(statement.root, {})
        return self._uses

    def _query(self, node: Node, scope: Mapping[str, _Cte]) -> Outputs:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise Refused("This statement uses its CTEs or views too many times over for its cost to be known.")
        for name, aliases, body in tree.ctes(node):
            scope = {**scope, fold(name): _Cte(body, bool(aliases), scope)}
        if node["type"] == "SELECT_NODE":
            return self._select(node, scope)
        rest = {key: value for key, value in node.items() if key != "cte_map"}
        if node["type"] == "RECURSIVE_CTE_NODE":  # its name means itself only after the UNION
            self._query(rest.pop("left"), scope)
            scope = {**scope, fold(node["cte_name"]): _Cte(None, False, {})}
        self._inside(rest, scope)
        return {}

    def _inside(self, node: Node, scope: Mapping[str, _Cte]) -> None:
        """Visit the queries and relations within a node, passing no condition into them."""
        for child in tree.children(node):
            if "class" not in child and child["type"].endswith("_NODE"):
                self._query(child, scope)
            elif "class" not in child and child["type"] in ("BASE_TABLE", "JOIN", "SUBQUERY", "SHOW_REF"):
                self._from(child, scope)
            elif child.get("class") != "CONSTANT":
                self._inside(child, scope)

    def _select(self, node: Node, scope: Mapping[str, _Cte]) -> Outputs:
        items = self._from(node["from_table"], scope)
        self._inside({key: value for key, value in node.items() if key not in ("from_table", "cte_map")}, scope)
        if "sample" in node:
            return {}
        items = self._filter(node.get("where_clause"), items, items)
        if len(node.get("group_sets", ())) <= 1 and "having" in node:
            aliases = {fold(item["alias"]) for item in node["select_list"]}
            groups = [
                item._replace(outputs={n: k for n, k in item.outputs.items() if n not in aliases}) for item in items
            ]
            self._filter(node["having"], groups, groups)
        nodes = tree.walk([node["select_list"], node.get("having")])
        row_by_row = all(m["type"] == "ORDER_MODIFIER" or _is_plain_distinct(m) for m in node.get("modifiers", ()))
        if not row_by_row or "qualify" in node or any(part.get("class") == "WINDOW" for part in nodes):
            return {}
        # A key that a grouped query outputs is one of its groups, so dropping a partition drops whole groups.
        return self._projected(node["select_list"], items) if len(node.get("group_sets", ())) <= 1 else {}

    def _projected(self, select_list: list[Node], items: list[Item]) -> Outputs:
        """The outputs that are keys. Of two with one name the first keeps it, so nothing counts after unknown names."""
        outputs: Outputs = {}
        for node in select_list if any(item.outputs for item in items) else ():
            reference = node.get("column_names", ())
            if node["class"] == "STAR":
                if not self._spread(node, items, outputs):
                    break
            elif any(_spreads(part) for part in tree.walk(node)):
                break
            elif name := node.get("alias") or "".join(reference[-1:]):
                outputs.setdefault(fold(name), resolve(reference, items) if reference else ())
        return {name: keys for name, keys in outputs.items() if keys}

    def _spread(self, star: Node, items: list[Item], outputs: Outputs) -> bool:
        """Add a star's columns to `outputs`, and say whether all of them are known."""
        table = fold(star.get("relation_name", ""))
        chosen = [item for item in items if item.alias == table] if table else items
        if any(map(star.get, ("columns", "expr", "rename_list", "qualified_exclude_list"))) or (table and chosen[1:]):
            return False
        changed = {*map(fold, star.get("exclude_list", ())), *(fold(e["key"]) for e in star.get("replace_list", ()))}
        for item in chosen:
            known = self._columns(item.view) if self._columns and item.view else None
            for name in item.outputs if known is None else map(fold, known):
                merged = not table and (item.merged is None or name in item.merged)
                outputs.setdefault(name, () if merged or name in changed else item.outputs.get(name, ()))
            if known is None:
                return False
        return bool(chosen)

    def _from(self, node: Node, scope: Mapping[str, _Cte]) -> list[Item]:
        outputs: Outputs = {}
        view = None
        if node["type"] == "JOIN":
            items = self._join(node, scope)
            return [Item("", {})] if node.get("alias") or "sample" in node else items
        if node["type"] == "BASE_TABLE":
            outputs, view = self._table(tree.name_of(node), scope)
        elif node["type"] == "SUBQUERY":
            outputs = self._query(node["subquery"]["node"], scope)
        elif node["type"] == "SHOW_REF":
            reading = self._reading
            self._reading &= node["show_type"] != "DESCRIBE" or self._describe_reads
            self._inside(node, scope)
            self._reading = reading
        else:
            self._inside(node, scope)
        alias = fold(node.get("alias") or node.get("table_name", ""))
        return [
            Item(alias, {}) if node.get("column_name_alias") or "sample" in node else Item(alias, outputs, view=view)
        ]

    def _table(self, name: Name, scope: Mapping[str, _Cte]) -> tuple[Outputs, View | None]:
        if len(name) == 1 and (cte := scope.get(fold(name[0]))):
            outputs = self._query(cte.body, cte.scope) if cte.body else {}
            return {} if cte.aliases else outputs, None
        if (own := temp_name(name)) is not None and own in self._temps:
            view = self._temps[own]
            outputs = self._query(view.root, {}) if view else {}
            return {} if view and view.columns else outputs, None
        if not (found := self._find(name)):
            return {}, None
        use = Use(found, self._reading)
        self._uses.append(use)
        return {fold(key): (Key(use, fold(key), kind),) for key, kind in self._keys(found).items()}, found

    def _join(self, node: Node, scope: Mapping[str, _Cte]) -> list[Item]:
        left, right = self._from(node["left"], scope), self._from(node["right"], scope)
        self._inside({key: value for key, value in node.items() if key not in ("left", "right")}, scope)
        kind, form = node["join_type"], node["ref_type"]
        if form not in ("REGULAR", "CROSS", "NATURAL"):
            return [*left, Item("", {})] if form == "ASOF" and kind in ("INNER", "LEFT") else [Item("", {})]
        using = None if form == "NATURAL" else frozenset(map(fold, node.get("using_columns", ())))
        if kind == "INNER":
            for name in using or ():
                left = linked(left, resolve((name,), left), resolve((name,), right))
            both = [*left, *merged_on(right, using)]
            return self._filter(node.get("condition"), both, both)
        if kind in ("LEFT", "SEMI", "ANTI"):
            self._filter(node.get("condition"), left + right, right)
            left = led(left, right, node.get("condition"), using or ())
            return [*left, *merged_on(made_nullable(right), using)] if kind == "LEFT" else left
        if kind == "RIGHT":
            self._filter(node.get("condition"), left + right, left)
            return [*merged_on(made_nullable(left), using), *right]
        return merged_on(made_nullable(left + right), using) if kind in ("FULL", "OUTER") else [Item("", {})]

    def _filter(self, condition: Node | None, items: list[Item], targets: list[Item]) -> list[Item]:
        """Attach what `condition` implies to the uses behind `targets`. Returns `items`, with equal keys linked."""
        if not condition or not any(item.outputs for item in targets):
            return items
        if targets is items:
            for first, second in equalities(condition):
                targets = items = linked(items, resolve(first, items), resolve(second, items))
        for key in {key.channel: key for item in targets for keys in item.outputs.values() for key in keys}.values():
            if implied := self._implied(condition, items, key, negated=False):
                # Rows that lose their match come back with NULL keys, so a condition that admits those proves nothing.
                on_null = [_renamed(implied, lambda name: NULL_PREFIX + name[0])] if key.nullable else []
                key.use.conditions.append(connect("OR", [implied, *on_null]))
        return items

    def _implied(self, node: Node, items: list[Item], like: Key, *, negated: bool) -> Node | None:
        """A condition on the keys of one use alone that is true wherever `node`, or NOT `node`, is."""
        if node["type"] == "OPERATOR_NOT":
            return self._implied(node["children"][0], items, like, negated=not negated)
        if node["class"] == "CONJUNCTION":
            parts = [self._implied(child, items, like, negated=negated) for child in node["children"]]
            known = [part for part in parts if part]
            if (node["type"] == "CONJUNCTION_AND") != negated:
                return connect("AND", known) if known else None
            return connect("OR", known) if len(known) == len(parts) else None

        def key_of(name: Iterable[str]) -> str | None:
            return next((key.name for key in resolve(name, items) if key.channel == like.channel), None)

        keyed = False
        for part in tree.walk(node):
            if (kind := part.get("class")) == "COLUMN_REF":
                word = fold(".".join(part["column_names"]))
                keyed |= (is_key := key_of(part["column_names"]) is not None)
                if not is_key and (word not in CLOCK_WORDS or self._shadowed(word)):
                    return None
            elif kind and kind not in _PURE and not (kind == "FUNCTION" and _is_pure(part)):
                return None
        if not keyed:
            return None
        atom: Node = _renamed(node, key_of)
        return {"class": "OPERATOR", "type": "OPERATOR_NOT", "children": [atom]} if negated else atom


def _is_pure(function: Node) -> bool:
    qualifier = tree.name_of(function)[:-1]
    name = fold(function["function_name"])
    return (
        name not in functions.RANDOM
        and name not in functions.AGGREGATE
        and qualifier in ((), ("main",), ("system", "main"))
    )


def _spreads(node: Node) -> bool:
    """Whether an expression can give columns whose names are not written in it."""
    return node.get("class") in ("STAR", "POSITIONAL_REFERENCE") or node.get("function_name") in ("unnest", "unlist")


def _is_plain_distinct(modifier: Node) -> bool:
    return modifier["type"] == "DISTINCT_MODIFIER" and not modifier.get("distinct_on_targets")


def _renamed(item: Any, rename: Callable[[list[str]], str | None]) -> Any:
    """A copy of a tree with its column references renamed."""
    if isinstance(item, list):
        return [_renamed(member, rename) for member in item]
    if not isinstance(item, dict):
        return item
    if (name := item.get("column_names")) and fold(name[0]) not in CLOCK_WORDS:
        return item | {"column_names": [rename(name)]}
    return {key: _renamed(value, rename) for key, value in item.items()}
