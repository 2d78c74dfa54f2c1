"""Aggregates each table at its own grain, then lines the results up group by group."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shelduck.config import Config
from shelduck.errors import QueryError
from shelduck.semantic import filters, periods
from shelduck.semantic.definitions import Definitions
from shelduck.semantic.request import Filter, Grain, MetricRequest, Period
from shelduck.semantic.scan import Scan, unique
from shelduck.semantic.terms import Aggregate, Expression
from shelduck.sql.template import MARK
from shelduck.sql.text import fold, literal, quote


class Keys(NamedTuple):
    """What rows are grouped by."""

    grain: Grain | None
    by: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.grain, *self.by) if self.grain else self.by


class Pass(NamedTuple):
    """A scan, and the SQL of each aggregate in it."""

    table: str
    scan: Scan
    values: dict[Aggregate, str]


class Groups:
    """The WITH clause and the FROM clause of one request's query, while they are being written."""

    def __init__(self, config: Config, definitions: Definitions, request: MetricRequest, keys: Keys) -> None:
        self.keys = keys
        self.reads: dict[str, None] = {}
        self.lines: list[str] = []
        self._settings = config.settings
        self._definitions = definitions
        self._filters = request.filters
        self._queries: dict[str, str] = {}
        self._aliases: set[str] = set()
        self._listed: list[str] = []

    def passes(self, aggregates: Iterable[Aggregate], keys: Keys, period: Period) -> Iterator[Pass]:
        """The fewest scans that compute the aggregates."""
        shared: dict[object, list[Aggregate]] = {}
        for aggregate in dict.fromkeys(aggregates):
            needs_where = not aggregate.function or any(item.branch for item in aggregate.where)
            shared.setdefault((aggregate.source, aggregate.where if needs_where else ()), []).append(aggregate)
        for members in shared.values():
            common = [item for item in members[0].where if all(item in other.where for other in members)]
            scan = self._scan(members[0], keys, period, common)
            rests = dict.fromkeys(tuple(item for item in one.where if item not in common) for one in members)
            if all(rests):  # a group is listed only if some metric has rows in it
                scan.conditions.append(f"({' OR '.join(' AND '.join(map(scan.sql, rest)) for rest in rests)})")
            yield Pass(members[0].source.table, scan, {one: scan.aggregate(one, common) for one in members})

    def join(
        self, passes: Iterable[Pass], keys: Keys, role: str, *, lists: bool, shift: periods.Shift | None = None
    ) -> dict[Aggregate, str]:
        """Add the passes to the FROM clause, and give each aggregate's column. If it `lists`, their groups appear."""
        found = {}
        for table, scan, values in passes:
            taken = set(map(fold, keys.names))
            names = {aggregate: quote(unique(aggregate.name, taken)) for aggregate in values}
            columns = [f"{key} AS {quote(name)}" for key, name in zip(scan.keys, keys.names, strict=True)]
            columns += [f"{values[aggregate]} AS {name}" for aggregate, name in names.items()]
            query = scan.select(columns, len(scan.keys), indent="  ")
            alias = self._attach(f"{table}_{role}", query, keys, lists, shift)
            for aggregate, name in names.items():
                found[aggregate] = f"coalesce({alias}.{name}, 0)" if aggregate.counts else f"{alias}.{name}"
        return found

    def newcomers(self, aggregate: Aggregate, period: Period) -> str:
        """For a distinct count, the column that says how many of its values each period is the first to have."""
        assert aggregate.argument and self.keys.grain
        scan = self._scan(aggregate, self.keys, period, [*aggregate.where, *aggregate.condition])
        time, *others = map(quote, self.keys.names)
        taken = set(map(fold, self.keys.names))
        member, count = quote(unique("member", taken)), quote(unique("newcomers", taken))
        columns = [f"{key} AS {name}" for key, name in zip(scan.keys[1:], others, strict=True)]
        columns += [f"{scan.sql(aggregate.argument)} AS {member}", f"min({scan.keys[0]}) AS {time}"]
        firsts = self.define(f"{aggregate.name}_first_seen", scan.select(columns, len(scan.keys), indent="  "))
        keys = ", ".join([time, *others])
        query = f"  SELECT {keys}, count({member}) AS {count} FROM {firsts} GROUP BY {keys}"
        return f"{self._attach(f'{aggregate.name}_new', query, self.keys, False, None)}.{count}"

    def conditions(self, aggregate: Aggregate, tests: Iterable[Filter]) -> list[Expression]:
        return [self.dimension(aggregate, test.dimension).inside(filters.condition(test)) for test in tests]

    def dimension(self, aggregate: Aggregate, name: str) -> Expression:
        return self._definitions.reach(aggregate.source, name, aggregate.name)

    def key(self, name: str) -> str:
        """The SQL of a dimension or the grain, from whichever pass has the group."""
        columns = [f"{alias}.{quote(name)}" for alias in self._listed]
        return columns[0] if len(columns) == 1 else f"coalesce({', '.join(columns)})"

    def define(self, name: str, query: str) -> str:
        """Put a query in the WITH clause, once, under a name that is not the engine's and hides no table."""
        if query not in self._queries:
            taken = {*map(fold, self._queries.values()), *self._aliases}
            while self._definitions.is_table(free := unique(name.lstrip("_"), taken)):
                pass
            self._queries[query] = free
        return quote(self._queries[query])

    def finish(self, query: str) -> str:
        named = ", ".join(f"{quote(name)} AS (\n{body}\n)" for body, name in self._queries.items())
        return f"WITH {named}\n{query}" if named else query

    def _attach(self, name: str, query: str, keys: Keys, lists: bool, shift: periods.Shift | None) -> str:
        defined = self.define(name, query)
        again = fold(self._queries[query]) in self._aliases
        alias = quote(unique(name if again else self._queries[query], self._aliases))
        named = defined if alias == defined else f"{defined} AS {alias}"
        if not self.lines:
            self.lines.append(f"FROM {named}")
        elif not keys.names:
            self.lines.append(f"CROSS JOIN {named}")
        else:
            on = [f"{alias}.{quote(key)} IS NOT DISTINCT FROM {self.key(key)}" for key in keys.names]
            if shift and keys.grain:
                on[0] = shift.matches(f"{alias}.{quote(keys.grain)}", self.key(keys.grain))
            self.lines.append(f"{'FULL' if lists else 'LEFT'} JOIN {named} ON {' AND '.join(on)}")
        if lists:
            self._listed.append(alias)
        return alias

    def _scan(self, aggregate: Aggregate, keys: Keys, period: Period, where: Sequence[Expression]) -> Scan:
        source, buckets, within = aggregate.source, [], []
        if keys.grain or period.start or period.end:
            if source.time is None:
                raise QueryError(f"{aggregate.name} has no time, so it cannot take a period or a grain.")
            bounds = ((">=", period.start), ("<", period.end))
            within = [source.time.inside(f"{MARK} {test} {literal(day)}") for test, day in bounds if day]
            buckets = [source.time.inside(periods.bucket(keys.grain, self._settings))] if keys.grain else []
        groups = [*buckets, *(self.dimension(aggregate, name) for name in keys.by)]
        scan = Scan(source.table, self.reads, groups, [*within, *self.conditions(aggregate, self._filters), *where])
        if source.snapshot:
            scan.keep_snapshots(source, buckets, within)
        return scan
