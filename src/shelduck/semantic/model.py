"""The semantic model as one role sees it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from types import MappingProxyType

from shelduck.config.joins import Via
from shelduck.config.semantic import Dimension, Metric, Reference
from shelduck.policy import Rights
from shelduck.semantic.compiler import Compiled, Compiler
from shelduck.semantic.definitions import Definitions
from shelduck.semantic.request import MetricRequest
from shelduck.semantic.scan import Rows
from shelduck.semantic.terms import Aggregate, Source
from shelduck.sql.template import MARK


class Model:
    """Holds no caller, so sessions and threads share it. What needs something hidden from the role is not in it."""

    def __init__(self, rights: Rights) -> None:
        self.rights = rights
        self.config = rights.config
        self._definitions = Definitions(rights)
        self._reachable: dict[tuple[str, Via], dict[str, None]] = {}

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        found = self.config.semantic.metrics
        if self.rights.restricted:
            found = {name: metric for name, metric in found.items() if self._definitions.find_metric(name)}
        return MappingProxyType(found)

    @cached_property
    def dimensions(self) -> Mapping[str, Dimension]:
        found = self.config.semantic.dimensions
        if self.rights.restricted:
            found = {name: dimension for name, dimension in found.items() if self._definitions.find_dimension(name)}
        return MappingProxyType(found)

    def compile(self, request: MetricRequest) -> Compiled:
        """One query over the tables' plain names, which the engine governs. Raises `QueryError`."""
        return Compiler(self.config, self._definitions, request).compile()

    def check(self, request: MetricRequest) -> None:
        """Raise what `compile` would."""
        self.compile(request)

    def dimensions_of(self, metric: str) -> Collection[str]:
        """The dimensions that can group or filter the metric, in the model's order."""
        first, *others = (self._dimensions_from(aggregate.source) for aggregate in self._aggregates(metric))
        others = [other for other in others if other is not first]
        return ({name: None for name in first if all(name in other for other in others)} if others else first).keys()

    def overlaps(self, metric: str, dimension: str) -> bool:
        """Whether one of the metric's rows can have several of the dimension's values, as an order has categories."""
        return any(self._definitions.reach(one.source, dimension, metric).branch for one in self._aggregates(metric))

    def has_time(self, metric: str) -> bool:
        return all(aggregate.source.time for aggregate in self._aggregates(metric))

    def is_additive(self, metric: str) -> bool:
        """Whether its values for separate rows, and so for separate periods, sum to its total."""
        summed = all(aggregate.adds_up and not aggregate.source.snapshot for aggregate in self._aggregates(metric))
        return summed and self._definitions.metric(metric).is_amount

    def aggregate_of(self, metric: str) -> str | None:
        """The function of a metric that is one call, such as "sum" or "count distinct"."""
        formula = self._definitions.metric(metric)
        return formula.parts[0].function if formula.text == MARK and isinstance(formula.parts[0], Aggregate) else None

    def values_sql(self, dimension: str) -> str:
        """A query for the dimension's distinct values other than NULL, in the column `value`."""
        expression = self._definitions.dimension(dimension)
        rows = Rows(self.config.semantic.dimensions[dimension].table, {})
        rows.conditions.append(rows.sql(expression.inside(f"{MARK} IS NOT NULL")))
        return rows.select([f'{rows.sql(expression)} AS "value"'], distinct=True)

    def joins(self) -> list[Reference]:
        references = (reference for table in self.config.semantic.tables for reference in self.config.references(table))
        return list(filter(self._definitions.joinable, references))

    def _aggregates(self, metric: str) -> list[Aggregate]:
        return list(self._definitions.metric(metric).aggregates())

    def _dimensions_from(self, source: Source) -> dict[str, None]:
        key = (source.table, source.via)
        if key not in self._reachable:
            homes = {(dimension.table, dimension.via) for dimension in self.dimensions.values()}
            near = {home for home in homes if len(self._definitions.paths(source, *home)) == 1}
            self._reachable[key] = {name: None for name, one in self.dimensions.items() if (one.table, one.via) in near}
        return self._reachable[key]
