"""DuckDB's tree of a query, as SQL for the engine.

No name of the caller's is written out. Each is resolved here, by scope, and every relation and column gets a new one,
so the engine can neither resolve a name differently nor reach a table that `tables` did not give.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shelduck.engine.names import Name
from shelduck.engine.remote.expressions import Expressions, Key, Named, Scope, direction, find, is_aggregated
from shelduck.engine.remote.values import LONGEST, Types, Untranslatable, Value
from shelduck.sql import tree
from shelduck.sql.text import fold
from shelduck.sql.tree import Node


class Relation(NamedTuple):
    """`sql` gives the columns, and after them one more for each direction in `order`, by which its rows are sorted."""

    sql: str
    columns: Named
    order: Sequence[Key] = ()

    def renamed(self, names: Sequence[str]) -> "Relation":
        given = [(fold(name), value) for name, (_, value) in zip(names, self.columns, strict=False)]
        return self._replace(columns=given + self.columns[len(given) :])

    def aliased(self, alias: str) -> tuple[str, Named, list[Key]]:
        """As an item of a FROM clause, with the references to its columns and to its sort keys."""
        if len(self.sql) > LONGEST:
            raise Untranslatable("a statement of this size")
        values = [*(value for _, value in self.columns), *(key.value for key in self.order)]
        seen = [Value(v.written and f"{alias}.c{at}", v.type, exact=v.exact) for at, v in enumerate(values)]
        columns = [(name, value) for (name, _), value in zip(self.columns, seen, strict=False)]
        keys = [Key(value, key.direction) for key, value in zip(self.order, seen[len(columns) :], strict=True)]
        return f"({self.sql}) AS {alias} ({', '.join(f'c{at}' for at in range(len(seen)))})", columns, keys


Tables = Callable[[Name], Relation]
_Ctes = Mapping[str, Callable[[], Relation]]
_JOINS = {"INNER": "JOIN", "LEFT": "LEFT JOIN", "RIGHT": "RIGHT JOIN", "FULL": "FULL JOIN", "OUTER": "FULL JOIN"}


def listing(values: Sequence[Value]) -> str:
    """A value that cannot be sent is passed on as one, and refused only if it is used."""
    return ", ".join(value.written or "NULL" for value in values)


class Translator:
    def __init__(
        self, types: Types, tables: Tables, ctes: _Ctes | None = None, numbers: Iterator[int] | None = None
    ) -> None:
        self._types, self._tables, self._ctes = types, tables, ctes or {}
        self._numbers = numbers or itertools.count()
        self._write = Expressions(types, self._subquery)

    def query(self, node: Node, outer: Scope | None = None) -> Relation:
        inner = self
        for name, aliases, body in tree.ctes(node):
            made = functools.cache(functools.partial(inner._cte, body, aliases, outer))
            inner = Translator(self._types, self._tables, {**inner._ctes, fold(name): made}, self._numbers)
        if node["type"] not in ("SELECT_NODE", "SET_OPERATION_NODE"):
            raise Untranslatable("a recursive CTE")
        relation = inner._select(node, outer) if node["type"] == "SELECT_NODE" else inner._operation(node, outer)
        return inner._limited(relation, node)

    def _cte(self, body: Node, aliases: list[str], outer: Scope | None) -> Relation:
        return self.query(body, outer).renamed(aliases)

    def _subquery(self, node: Node, scope: Scope) -> tuple[str, list[Value]]:
        relation = self.query(node, scope)
        item, columns, _ = self._aliased(relation)
        sql = f"SELECT {listing([value for _, value in columns])} FROM {item}" if relation.order else relation.sql
        return sql, _untyped_nulls(relation, columns)

    def _aliased(self, relation: Relation) -> tuple[str, Named, list[Key]]:
        return relation.aliased(f"t{next(self._numbers)}")

    def _limited(self, relation: Relation, node: Node) -> Relation:
        for modifier in node.get("modifiers", ()):
            if modifier["type"] == "LIMIT_MODIFIER" and modifier.get("limit_type", "ROW_COUNT") == "ROW_COUNT":
                item, columns, keys = self._aliased(relation)
                sql = f"SELECT * FROM {item}" + " ORDER BY " * bool(keys) + ", ".join(key.sql for key in keys)
                for word in ("offset", "limit"):
                    if word in modifier:
                        if not (count := self._write.value(modifier[word], Scope([], {})).text or "").isdigit():
                            raise Untranslatable(f"this {word.upper()}")
                        sql += f" {word.upper()} {count}"
                relation = Relation(sql, columns, keys)
            elif modifier["type"] not in ("ORDER_MODIFIER", "DISTINCT_MODIFIER") or modifier.get("distinct_on_targets"):
                raise Untranslatable("DISTINCT ON, or a LIMIT in percent")
        return relation

    def _operation(self, node: Node, outer: Scope | None) -> Relation:
        if node["setop_type"] not in ("UNION", "INTERSECT", "EXCEPT"):
            raise Untranslatable("UNION BY NAME")
        relations = [self.query(branch, outer) for branch in tree.branches(node)]
        items, rows = [], []
        for relation in relations:
            item, columns, keys = self._aliased(relation)
            if keys and node.get("setop_all") and not _orders(node):
                raise Untranslatable("UNION ALL of sorted parts with no ORDER BY of its own")
            items.append(item)
            rows.append(_untyped_nulls(relation, columns))
        rows = self._united(rows)
        selects = (
            f"SELECT {', '.join(v.plain for v in row)} FROM {item}" for row, item in zip(rows, items, strict=True)
        )
        sql = f" {node['setop_type']}{' ALL' * node['setop_all']} ".join(selects)
        named = [(name, Value("?", v.type)) for (name, _), v in zip(relations[0].columns, rows[0], strict=True)]
        item, columns, _ = self._aliased(Relation(sql, named))
        keys = self._order(node, columns, Scope(columns, {}))
        return Relation(
            f"SELECT {listing([*(v for _, v in columns), *(k.value for k in keys)])} FROM {item}", columns, keys
        )

    def _united(self, rows: list[list[Value]]) -> list[list[Value]]:
        return [list(row) for row in zip(*map(self._types.unite, zip(*rows, strict=True)), strict=True)]

    def _select(self, node: Node, outer: Scope | None) -> Relation:
        if "sample" in node:
            raise Untranslatable("a sample")
        source, scope, inherited = self._from(node["from_table"], outer)
        items = node["select_list"]
        scope = scope._replace(aliases={fold(item["alias"]): item for item in items if item.get("alias")})
        outputs = [(item, column) for item in items for column in self._outputs(item, scope)]
        columns = [column for _, column in outputs]
        rest = f" FROM {source}" if source else ""
        rest += f" WHERE {self._write.truth(node['where_clause'], scope)}" if "where_clause" in node else ""

        def aggregated(item: Node) -> bool:
            names = {fold(part["column_names"][0]) for part in tree.walk(item) if "column_names" in part}
            used = (alias for name, alias in (scope.aliases or {}).items() if name in names and alias is not item)
            return is_aggregated(item) or any(
                is_aggregated(a) for a in used if not find(scope.columns, fold(a["alias"]))
            )

        groups = [
            self._positional(key, columns) or self._write.value(key, scope) for key in node.get("group_expressions", ())
        ]
        if node["aggregate_handling"] == "FORCE_AGGREGATES":
            groups = [value for item, (_, value) in outputs if not value.source and not aggregated(item)]
        if len(sets := node.get("group_sets", ())) > 1:  # the engine wants plain columns there, and says so
            listed = ", ".join(f"({', '.join(groups[at].plain for at in members)})" for members in sets)
            rest += f" GROUP BY GROUPING SETS ({listed})"
        elif groups or sets:
            rest += f" GROUP BY {', '.join(value.plain for value in groups) or '()'}"
        if "having" in node:
            rest += f" HAVING {self._write.truth(node['having'], scope._replace(grouped={v.sql for v in groups}))}"

        distinct = any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in node.get("modifiers", ()))
        row_by_row = not (groups or sets or distinct or "having" in node or any(map(is_aggregated, items)))
        keys = self._order(node, columns, scope) or (inherited if row_by_row else [])
        values = [*(value for _, value in columns), *(key.value for key in keys)]
        if distinct and not {key.value.sql for key in keys} <= {value.plain for _, value in columns}:
            raise Untranslatable("DISTINCT with an ORDER BY on something that is not selected")
        if "qualify" in node:
            test = self._write.truth(node["qualify"], scope)
            tested = Relation(
                f"SELECT {listing(values)}, {test}{rest}", [("", v) for v in (*values, Value(test, "BOOLEAN"))]
            )
            item, (*kept, (_, passes)), _ = self._aliased(tested)
            values, rest = [value for _, value in kept], f" FROM {item} WHERE {passes.sql}"
        return Relation(f"SELECT {'DISTINCT ' * distinct}{listing(values)}{rest}", columns, keys)

    def _outputs(self, item: Node, scope: Scope) -> Named:
        if item["class"] != "STAR":
            name = fold(item.get("alias") or "".join(item.get("column_names", ())[-1:]))
            others = {alias: node for alias, node in (scope.aliases or {}).items() if node is not item}
            return [(name, self._write.value(item, scope._replace(aliases=others)))]
        table = fold(item.get("relation_name", ""))
        columns = scope.tables.get(table) if table else scope.columns
        if not columns or any(map(item.get, ("columns", "expr", "rename_list", "qualified_exclude_list"))):
            raise Untranslatable("COLUMNS, RENAME or the star of a struct")
        changed = {
            fold(entry["key"]): self._write.value(entry["value"], scope) for entry in item.get("replace_list", ())
        }
        gone = set(map(fold, item.get("exclude_list", ())))
        return [(name, changed.get(name, value)) for name, value in columns if name not in gone]

    def _positional(self, node: Node, columns: Named) -> Value | None:
        text = self._types.source(node) if node["class"] == "CONSTANT" else ""
        return columns[int(text) - 1][1] if text.isdigit() else None

    def _order(self, node: Node, columns: Named, scope: Scope) -> list[Key]:
        keys = []
        for order in _orders(node):
            term = order["expression"]
            if term["class"] == "STAR" and not term.get("expr") and not term.get("exclude_list"):
                keys += [Key(value, direction(order)) for _, value in columns]
                continue
            name = fold(term["column_names"][0]) if len(term.get("column_names", ())) == 1 else None
            same = {value.written: value for own, value in columns if own == name}
            if len(same) > 1:
                raise Untranslatable(f"ORDER BY {name}, which names two columns")
            found = next(iter(same.values()), None) or self._positional(term, columns)
            keys.append(Key(found or self._write.value(term, scope), direction(order)))
        return keys

    def _from(self, node: Node, outer: Scope | None) -> tuple[str, Scope, list[Key]]:
        """The clause, the names that it gives, and the order that its rows come in."""
        kind = node["type"]
        if kind == "EMPTY":
            return "", Scope([], {}, outer), []
        if "sample" in node:
            raise Untranslatable("a sample")
        if kind == "JOIN" and not node.get("alias"):
            return *self._join(node, outer), []
        if kind == "BASE_TABLE":
            name = tree.name_of(node)
            cte = None if name[1:] else self._ctes.get(fold(name[0]))
            relation = cte() if cte else self._tables(name)
        elif kind == "SUBQUERY":
            relation = self.query(node["subquery"]["node"], outer)
        elif kind == "EXPRESSION_LIST":
            rows = self._united([self._write.values(row, Scope([], {})) for row in node["values"]])
            listed = ", ".join(f"ROW({', '.join(value.sql for value in row)})" for row in rows)
            relation = Relation(f"VALUES {listed}", [(f"col{at}", Value("?", v.type)) for at, v in enumerate(rows[0])])
        else:
            raise Untranslatable({"SHOW_REF": "SUMMARIZE"}.get(kind, f"a {kind.lower().replace('_', ' ')} in FROM"))
        item, columns, keys = self._aliased(relation.renamed(node.get("column_name_alias", ())))
        return item, Scope(columns, {fold(node.get("alias") or node.get("table_name", "")): columns}, outer), keys

    def _join(self, node: Node, outer: Scope | None) -> tuple[str, Scope]:
        kind, form = node["join_type"], node["ref_type"]
        if kind not in (*_JOINS, "SEMI", "ANTI") or form not in ("REGULAR", "CROSS"):
            raise Untranslatable(f"a join of the kind {form}")
        first, left, _ = self._from(node["left"], outer)
        second, right, _ = self._from(node["right"], left._replace(lateral=True))
        second = f"({second})" if node["right"]["type"] == "JOIN" else second
        if left.tables.keys() & right.tables.keys() - {""}:
            raise Untranslatable("two tables under one name")
        merged, tests = {}, []
        for name in map(fold, node.get("using_columns", ())):
            if not (ours := find(left.columns, name)) or not (theirs := find(right.columns, name)):
                raise Untranslatable(f"USING ({name})")
            tests.append(self._types.compare("=", ours, theirs).sql)
            a, b = self._types.unite([ours, theirs])
            either = Value(f"coalesce({a.sql}, {b.sql})", a.type)
            merged[name] = {"INNER": ours, "LEFT": ours, "RIGHT": theirs}.get(kind, either)
        columns = [(name, merged.get(name, value)) for name, value in left.columns]
        columns += [(name, value) for name, value in right.columns if name not in merged]
        scope = Scope(columns, left.tables | right.tables, outer)
        tests += [self._write.truth(node["condition"], scope)] if "condition" in node else []
        if kind in ("SEMI", "ANTI"):
            matched = f"EXISTS (SELECT 1 FROM {second} WHERE {' AND '.join(tests) or 'TRUE'})"
            return self._kept(first, left, "NOT " * (kind == "ANTI") + matched)
        if not tests and kind == "INNER":
            return f"{first} CROSS JOIN {second}", scope
        return f"{first} {_JOINS[kind]} {second} ON {' AND '.join(tests) or 'TRUE'}", scope

    def _kept(self, source: str, scope: Scope, condition: str) -> tuple[str, Scope]:
        """The rows of a FROM clause that pass a condition, under the same names."""
        values = [*{value: None for named in (scope.columns, *scope.tables.values()) for _, value in named}]
        sql = f"SELECT {listing(values)} FROM {source} WHERE {condition}"
        item, columns, _ = self._aliased(Relation(sql, [("", value) for value in values]))
        moved = {old: new for old, (_, new) in zip(values, columns, strict=True)}

        def anew(named: Named) -> Named:
            return [(name, moved[value]) for name, value in named]

        return item, Scope(anew(scope.columns), {name: anew(own) for name, own in scope.tables.items()}, scope.outer)


def _untyped_nulls(relation: Relation, references: Named) -> list[Value]:
    """The references to its columns, but a bare NULL as itself, since that takes the type of what it meets."""
    pairs = zip(relation.columns, references, strict=True)
    return [own if own.source == "NULL" else reference for (_, own), (_, reference) in pairs]


def _orders(query: Node) -> list[Node]:
    return [order for modifier in query.get("modifiers", ()) for order in modifier.get("orders", ())]
