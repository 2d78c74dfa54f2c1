"""Writes the query for one request: its metrics, the columns that it adds, then thresholds and ranking."""

import datetime as dt
from collections.abc import Collection
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from msgspec.structs import replace

from shelduck.config import Config
from shelduck.errors import QueryError, did_you_mean
from shelduck.semantic import periods
from shelduck.semantic.definitions import Definitions
from shelduck.semantic.groups import Groups, Keys
from shelduck.semantic.request import Comparator, MetricRequest, Order, Period
from shelduck.semantic.scan import Scan, unique
from shelduck.semantic.terms import Aggregate, Values
from shelduck.sql.template import MARK
from shelduck.sql.text import fold, literal, quote

Kind = Literal["dimension", "time", "metric", "share", "previous", "change", "change ratio", "running total"]

_COMPARATORS = get_args(Comparator)


class Column(NamedTuple):
    name: str
    kind: Kind
    metric: str | None = None
    """The metric that it shows or is derived from."""


class Compiled(NamedTuple):
    sql: str
    columns: tuple[Column, ...]
    tables: tuple[str, ...]


class Compiler:
    """Used once, for one request."""

    def __init__(self, config: Config, definitions: Definitions, request: MetricRequest) -> None:
        _validate(request)
        self._settings = config.settings
        self._definitions = definitions
        self._request = request
        self._period = request.period or Period(None, None)
        self._keys = Keys(request.grain, tuple(dict.fromkeys(request.by)))
        self._groups = Groups(config, definitions, request, self._keys)
        self._shown = {name: definitions.metric(name) for name in request.metrics}
        self._aggregates = [aggregate for metric in self._shown.values() for aggregate in metric.aggregates()]
        self._columns: list[Column] = []
        self._select: list[str] = []
        self._taken: set[str] = set()
        self._where: list[str] = []
        if request.grain and request.grain in (fold(str(name)) for name in (*request.by, *request.metrics)):
            raise QueryError(f"{request.grain} cannot name both the grain and another column of one request.")

    def compile(self) -> Compiled:
        request, groups, keys = self._request, self._groups, self._keys
        unshown = {test.metric: self._definitions.metric(test.metric) for test in request.having}
        for order in request.order:
            if order.name not in (*keys.names, *self._shown) and (metric := self._definitions.find_metric(order.name)):
                unshown[order.name] = metric
        parts = self._parts()
        needed = [
            *self._aggregates,
            *parts.values(),
            *(one for other in unshown.values() for one in other.aggregates()),
        ]
        if request.running_total:
            needed += [half for one in self._aggregates if one.function == "avg" for half in _sum_and_count(one)]
        shift, before, period = self._periods()
        passes = list(groups.passes(needed, keys, period))
        alone = len(passes) == 1 and not (request.share or request.compare or request.running_total)
        values = passes[0].values if alone else groups.join(passes, keys, "totals", lists=True)
        if shift:
            again = passes if before == period else groups.passes(self._aggregates, keys, before)
            previous = groups.join(again, keys, "before", lists=not keys.grain, shift=shift)

        for at, name in enumerate(keys.names):
            kind: Kind = "time" if name == keys.grain else "dimension"
            self._add(name, kind, None, passes[0].scan.keys[at] if alone else groups.key(name))
        for name, metric in self._shown.items():
            self._add(name, "metric", name, metric.value(values.__getitem__))
        if request.share:
            self._add_shares(values.__getitem__, self._totals(values))
        if parts:
            self._add_shares(lambda aggregate: values[parts[aggregate]], values.__getitem__)
        if shift:
            self._add_comparisons(values.__getitem__, previous.__getitem__)
        if request.running_total:
            self._add_running_totals(values)
        if keys.grain and period.start != self._period.start:
            self._where.append(f"WHERE {groups.key(keys.grain)} >= {literal(self._period.start)}")

        names = {column.name: quote(column.name) for column in self._columns}
        for order in request.order:
            if order.name not in names and order.name in unshown:
                names[order.name] = self._name(order.name, unshown[order.name].value(values.__getitem__))
        tests = [
            f"{self._name(f'{test.metric}_tested', unshown[test.metric].operand(values.__getitem__))} "
            f"{test.operator} {literal(test.value)}"
            for test in request.having
        ]
        query = self._query(passes[0].scan if alone else None, tests) + self._ranking(names)
        return Compiled(groups.finish(query), tuple(self._columns), tuple(groups.reads))

    def _query(self, only: Scan | None, tests: list[str]) -> str:
        """The SELECT, from the `only` scan or from the joined groups. Columns that are not shown need an outer one."""
        groups = self._groups
        nested = bool(self._request.limit_per) or len(self._select) > len(self._columns)
        indent = "  " * nested
        if only:
            query = only.select(self._select, len(self._keys.names), indent=indent)
        else:
            listed = f",\n{indent}  ".join(self._select)
            query = indent + f"\n{indent}".join([f"SELECT {listed}", *groups.lines, *self._where])
        if nested:
            shown = ", ".join(quote(column.name) for column in self._columns)
            query = f"SELECT {shown}\nFROM {groups.define('all_groups', query)}"
            query += f"\nWHERE {' AND '.join(tests)}" if tests else ""
        return query

    def _name(self, name: str, sql: str) -> str:
        quoted = quote(unique(name, self._taken))
        self._select.append(f"{sql} AS {quoted}")
        return quoted

    def _add(self, name: str, kind: Kind, metric: str | None, sql: str) -> None:
        self._columns.append(Column(unique(name, set(self._taken)), kind, metric))
        self._name(name, sql)

    def _periods(self) -> tuple[periods.Shift | None, Period, Period]:
        """The step back to the comparison, the days to read for it, and the days to read for the metrics."""
        period, grain = self._period, self._keys.grain
        if not self._request.compare:
            return None, period, period
        shift, before = periods.earlier(period, grain, self._request.compare)
        whole = grain and all(periods.begins(day, grain, self._settings) for day in (period.start, period.end))
        adjoining = not (before.end and period.start) or before.end >= period.start
        if whole and adjoining and not self._request.running_total:  # one scan serves both
            before = period = Period(before.start, period.end)
        return shift, before, period

    def _parts(self) -> dict[Aggregate, Aggregate]:
        """Each aggregate, narrowed to the rows of `share_of`."""
        tests = self._request.share_of
        return {
            one: replace(one, name=f"{one.name}_part", where=(*one.where, *self._groups.conditions(one, tests)))
            for one in (self._aggregates if tests else ())
        }

    def _totals(self, values: dict[Aggregate, str]) -> Values:
        """Groups are summed where that gives the total. Where they overlap, the rows are aggregated again."""
        groups, by = self._groups, self._keys.by
        whole = Keys(self._keys.grain if by else None, ())
        window = f"PARTITION BY {groups.key(whole.grain)}" if whole.grain else ""
        totals, overlapping = {}, []
        for one in self._aggregates:
            if one.source.snapshot and not by:
                raise QueryError(f"{one.name} is taken at one time, so its periods are not shares of a total.")
            if one.adds_up and not any(groups.dimension(one, name).branch for name in by):
                totals[one] = f"sum({values[one]}) OVER ({window})"
            else:
                overlapping.append(one)
        totals |= groups.join(groups.passes(overlapping, whole, self._period), whole, "overall", lists=False)
        return totals.__getitem__

    def _add_shares(self, part: Values, whole: Values) -> None:
        for name, metric in self._shown.items():
            if not metric.is_amount:
                raise QueryError(f"{name} is not a sum or a count, so it has no share of a total.")
            self._add(f"{name}_share", "share", name, f"{metric.operand(part)} / nullif({metric.value(whole)}, 0)")

    def _add_comparisons(self, now: Values, before: Values) -> None:
        for name, metric in self._shown.items():
            base = metric.operand(before)
            change = f"{metric.operand(now)} - {base}"
            self._add(f"{name}_previous", "previous", name, metric.value(before))
            self._add(f"{name}_change", "change", name, change)
            self._add(f"{name}_change_ratio", "change ratio", name, f"({change}) / nullif(abs({base}), 0)")

    def _add_running_totals(self, values: dict[Aggregate, str]) -> None:
        """Each metric over all the rows from the period's start to the end of this row's period."""
        groups = self._groups
        time, *others = map(groups.key, self._keys.names)
        partition = f"PARTITION BY {', '.join(others)} " if others else ""
        window = f"OVER ({partition}ORDER BY {time} NULLS LAST)"

        def so_far(one: Aggregate) -> str:
            if one.source.snapshot:
                raise QueryError(f"{one.name} is taken at one time, so it has no running total.")
            if one.function in ("sum", "min", "max"):
                return f"{one.function}({values[one]}) {window}"
            if one.function in ("count", "count distinct"):
                added = values[one] if one.adds_up else groups.newcomers(one, self._period)
                return f"CAST(coalesce(sum({added}) {window}, 0) AS BIGINT)"
            if one.function == "avg":
                total, count = _sum_and_count(one)
                return f"({so_far(total)} / nullif({so_far(count)}, 0))"
            raise QueryError(f"{one.name} has no running total: its value cannot be built from those of its periods.")

        for name, metric in self._shown.items():
            total = f"CASE WHEN {time} IS NOT NULL THEN {metric.value(so_far)} END"
            self._add(f"{name}_running_total", "running total", name, total)

    def _ranking(self, names: dict[str, str]) -> str:
        """ORDER BY and the limit. Ties fall to the keys, so the same rows always come in the same order."""
        request, keys = self._request, self._keys.names
        for order in request.order:
            _among(order.name, names, "`order` takes a metric or a column of the result")
        for name in request.limit_per:
            _among(name, keys, "`limit_per` takes the grain or a member of `by`")
        default = [Order(request.grain)] if request.grain else []
        orders = [*(request.order or (*default, Order(request.metrics[0], descending=True))), *map(Order, keys)]
        terms: dict[str, str] = {}
        for order in orders:
            terms.setdefault(order.name, f"{names[order.name]}{' DESC' * order.descending} NULLS LAST")
        if not keys:
            return ""
        if not request.limit_per:
            return f"\nORDER BY {', '.join(terms.values())}" + (f"\nLIMIT {request.limit}" if request.limit else "")
        per = dict.fromkeys(request.limit_per)
        window = f"PARTITION BY {', '.join(map(quote, per))} ORDER BY {', '.join(terms.values())}"
        listed = ", ".join([*(terms[name] for name in per), *(term for name, term in terms.items() if name not in per)])
        return f"\nQUALIFY row_number() OVER ({window}) <= {request.limit}\nORDER BY {listed}"


def _sum_and_count(average: Aggregate) -> tuple[Aggregate, ...]:
    assert average.argument
    calls = {function: average.argument.inside(f"{function}({MARK})") for function in ("sum", "count")}
    return tuple(replace(average, name=f"{average.name}_{f}", function=f, call=call) for f, call in calls.items())


def _among(name: object, choices: Collection[str], rule: str) -> None:
    if name not in choices:
        raise QueryError(f"{rule}, not {name}.{did_you_mean(str(name), choices)}")


def _validate(request: MetricRequest) -> None:
    """What is wrong with a request whatever the model."""
    period, limit = request.period or Period(None, None), request.limit
    if not request.metrics:
        raise QueryError("Name at least one metric.")
    for grain in (request.grain, period.unit):
        if grain is not None:
            _among(grain, periods.UNITS, "A grain is a day, week, month, quarter or year")
    if request.compare is not None:
        _among(request.compare, ("previous", "year"), "`compare` is previous or year")
    for test in request.having:
        _among(test.operator, _COMPARATORS, "A threshold takes a comparison")
        if type(test.value) not in (int, float, Decimal) or not Decimal(test.value).is_finite():
            raise QueryError(f"The threshold on {test.metric} must be a number.")
    if any(day is not None and type(day) is not dt.date for day in (period.start, period.end)):
        raise QueryError("A period starts and ends with a date.")
    if period.start and period.end and period.start >= period.end:
        raise QueryError(f"The period from {period.start} up to {period.end} holds no day.")
    if limit is not None and not (type(limit) is int and 0 < limit < 2**62):
        raise QueryError("`limit` must be a whole number, 1 or more.")
    if request.limit_per and limit is None:
        raise QueryError("`limit_per` needs a `limit`.")
    if request.running_total and not request.grain:
        raise QueryError("A running total needs a grain, such as month.")
    if request.share and request.share_of:
        raise QueryError("Ask for `share` or `share_of`, not both.")
    if request.share and not (request.by or request.grain):
        raise QueryError("A share of the total needs groups: add a dimension or a grain, or use `share_of`.")
