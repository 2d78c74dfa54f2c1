"""One pass over a table's rows, joined so that each row appears at most once in each group."""

from collections.abc import Sequence

from shelduck.config.joins import Path
from shelduck.semantic.terms import Aggregate, Expression, Source, fill
from shelduck.sql.template import MARK
from shelduck.sql.text import fold, quote


def unique(name: str, taken: set[str]) -> str:
    """`name`, numbered if it is in `taken`, to which it is added."""
    found, number = name, 1
    while fold(found) in taken:
        number += 1
        found = f"{name}_{number}"
    taken.add(fold(found))
    return found


class Rows:
    """A FROM and a WHERE. A join is added when an expression first needs it; `reads` collects the tables."""

    def __init__(self, table: str, reads: dict[str, None], root: Path = ()) -> None:
        self.reads = reads
        self._table = table
        self.conditions: list[str] = []
        self._aliases = {root: quote(table)}
        self._taken = {fold(table)}
        self._lines = [f"FROM {quote(table)}"]
        reads[table] = None

    def sql(self, expression: Expression) -> str:
        for table in expression.looks_up:
            self.reads[table] = None
        return fill(expression.text, [f"{self._alias(path)}.{column}" for path, column in expression.columns])

    def select(self, columns: Sequence[str], groups: int = 0, *, distinct: bool = False, indent: str = "") -> str:
        """The query, grouped by its first `groups` columns."""
        listed = (", " if sum(map(len, columns)) < 90 else f",\n{indent}  ").join(columns)
        lines = [f"SELECT {'DISTINCT ' * distinct}{listed}", *self._lines]
        lines += [f"{'  AND' if at else 'WHERE'} {condition}" for at, condition in enumerate(self.conditions)]
        if groups:
            lines.append(f"GROUP BY {', '.join(map(str, range(1, groups + 1)))}")
        return indent + f"\n{indent}".join(lines)

    def _alias(self, path: Path) -> str:
        if (alias := self._aliases.get(path)) is None:
            near, step = self._alias(path[:-1]), path[-1]
            alias = self._aliases[path] = quote(unique(step.name, self._taken))
            child, parent = (alias, near) if step.down else (near, alias)
            on = " AND ".join(f"{child}.{quote(ours)} = {parent}.{quote(its)}" for ours, its in step.reference.columns)
            table = quote(step.table)
            named = table if table == alias else f"{table} AS {alias}"
            self._lines.append(f"{'JOIN' if step.down else 'LEFT JOIN'} {named} ON {on}")
            self.reads[step.table] = None
        return alias

    def _join(self, kind: str, query: str, name: str, on: list[tuple[str, str]]) -> str:
        """Join a subquery, and give its alias. `on` pairs the start of each test with the subquery's column."""
        alias = quote(unique(name, self._taken))
        tests = " AND ".join(f"{test} {alias}.{column}" for test, column in on)
        self._lines += [f"{kind} (\n{query}", f") AS {alias} ON {tests}"]
        return alias


class Scan(Rows):
    """The rows that pass `conditions`. `keys` is the SQL of each expression to group them by."""

    def __init__(
        self, table: str, reads: dict[str, None], keys: Sequence[Expression], conditions: Sequence[Expression]
    ) -> None:
        super().__init__(table, reads)
        self.keys = ["" if key.branch else self.sql(key) for key in keys]
        self.conditions += [self.sql(condition) for condition in conditions if not condition.branch]
        for branch in dict.fromkeys(item.branch for item in (*keys, *conditions)):
            if branch:
                own = {at: key for at, key in enumerate(keys) if key.branch == branch}
                self._join_children(branch, own, conditions)

    def aggregate(self, aggregate: Aggregate, applied: Sequence[Expression]) -> str:
        """The call, filtered by those of its conditions that the scan has not `applied`."""
        rest = [*(item for item in aggregate.where if item not in applied), *aggregate.condition]
        return self.sql(aggregate.call) + (f" FILTER (WHERE {' AND '.join(map(self.sql, rest))})" if rest else "")

    def keep_snapshots(self, source: Source, buckets: Sequence[Expression], period: Sequence[Expression]) -> None:
        """Keep the rows at each period's last or first time. No filter moves that time, so parts sum to the whole."""
        assert source.time
        times = Scan(source.table, self.reads, [*buckets, *source.per], period)
        columns = [*_numbered(times.keys), f"{source.snapshot}({times.sql(source.time)}) AS moment"]
        on = [(f"{self.sql(source.time.inside(MARK))} =", "moment")]
        for at, column in enumerate(source.per, len(buckets)):
            on.append((f"{self.sql(column.inside(MARK))} IS NOT DISTINCT FROM", f"k{at}"))
        self._join("SEMI JOIN", times.select(columns, len(times.keys), indent=" " * 4), "snapshots", on)

    def _join_children(self, branch: Path, keys: dict[int, Expression], conditions: Sequence[Expression]) -> None:
        """Children are reduced to one row for each parent and group first, so the join repeats nothing in a group."""
        reference, near = branch[-1].reference, self._alias(branch[:-1])
        ours = [quote(reference.table, column) for column, _ in reference.columns]
        theirs = [quote(column) for _, column in reference.columns]
        children = Rows(reference.table, self.reads, branch)
        children.conditions += [children.sql(item) for item in conditions if item.branch == branch]
        if keys and (narrowing := [item for item in conditions if not item.branch]):
            # DuckDB pushes no join below a DISTINCT, and would reduce the children of every parent.
            parents = Rows(self._table, self.reads)
            parents.conditions += map(parents.sql, narrowing)
            wanted = [f"{parents._alias(branch[:-1])}.{column}" for column in theirs]
            children._join("SEMI JOIN", parents.select(_numbered(wanted), indent=" " * 6), "wanted", _equal(ours))
        columns = [*_numbered(ours), *(f"{children.sql(key)} AS d{at}" for at, key in keys.items())]
        query = children.select(columns, distinct=bool(keys), indent=" " * 4)
        on = _equal([f"{near}.{column}" for column in theirs])
        alias = self._join("JOIN" if keys else "SEMI JOIN", query, f"its_{reference.table}", on)
        for at in keys:
            self.keys[at] = f"{alias}.d{at}"


def _numbered(columns: Sequence[str]) -> list[str]:
    return [f"{column} AS k{at}" for at, column in enumerate(columns)]


def _equal(columns: Sequence[str]) -> list[tuple[str, str]]:
    return [(f"{column} =", f"k{at}") for at, column in enumerate(columns)]
