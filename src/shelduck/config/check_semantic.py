"""Checks semantic/*.yaml."""

from shelduck.config.base import Fault
from shelduck.config.checks import Checker


def check(checker: Checker) -> None:
    semantic = checker.config.semantic
    for name, model in semantic.tables.items():
        checker.table(("tables", name), name)
        if model.time:
            checker.expression(("tables", name, "time"), model.time)
        for reference in model.links(name):
            checker.table(("tables", name, "references", reference.name), reference.target)
            if not reference.columns:
                raise Fault(("tables", name, "references", reference.name), "a reference needs its columns.")
    for name, dimension in semantic.dimensions.items():
        checker.table(("dimensions", name, "table"), dimension.table)
        checker.expression(("dimensions", name, "sql"), dimension.sql)
    for name, metric in semantic.metrics.items():
        if metric.table:
            checker.table(("metrics", name, "table"), metric.table)
        for key in ("sql", "where", "formula", "time"):
            if sql := getattr(metric, key):
                checker.expression(("metrics", name, key), sql)
