"""One caller's rights with their claims filled in, and the SQL of each governed relation."""

import datetime as dt
import re
from collections.abc import Callable, Mapping
from decimal import Decimal

from shelduck.errors import ConfigError, Refused, did_you_mean
from shelduck.policy.rights import Rights
from shelduck.sql.text import bind, fold, literal, quote


class Access:
    """`key` is equal for two callers exactly when they see the same data."""

    def __init__(self, rights: Rights, claims: Mapping[str, object]) -> None:
        self.rights = rights
        tables = rights.tables if rights.restricted else ()
        needed = sorted({name for table in tables for part in rights.fragments(table) for name in part.parameters})
        self._claims = {name: _claim(name, claims.get(name), rights.role) for name in needed}
        self.key = (rights.role, rights.config.policy_version, repr(self._claims))
        self._consulted: dict[str, set[str]] = {}
        self._relations: dict[str, tuple[object, str]] = {}

    def predicate(self, table: str) -> str | None:
        """The table's own row filter, over its raw columns."""
        sql = self.rights.tables[table].predicate
        return self._filled(sql) if sql else None

    def consults(self, table: str) -> set[str]:
        """The other tables whose raw rows the policy on `table` reads."""
        if table not in self._consulted:
            self._consulted[table] = {*self.rights.lineage(table)} - {table} | self._looked_up(table)
        return self._consulted[table]

    def columns(self, table: str, raw: Mapping[str, str], elsewhere: Callable[[], set[str]] = set) -> list[str]:
        """The visible ones of a table's `raw` columns.

        A denied or masked column that the data lacks may have been renamed, so the table is closed unless
        `elsewhere`, the columns of its other paths, has it.
        """
        grant = self.rights.tables[table]
        present = {fold(column) for column in raw}
        for column in (*grant.deny, *grant.mask) if grant.allow is None else ():
            if fold(column) not in present and fold(column) not in elsewhere():
                raise Misfit(table, f"it names the column {column}, which the data lacks.{did_you_mean(column, raw)}")
        if not self.rights.hides_columns(table):
            return list(raw)
        if visible := [column for column in raw if self.rights.sees(table, column)]:
            return visible
        raise Misfit(table, "it hides every column.")

    def relation(self, table: str, columns: Mapping[str, str], own: str, raw: Callable[[str], str]) -> str:
        """The query that gives what the caller sees of `table`.

        `columns` are the visible ones with their types, `own` is the query for its raw rows, and `raw` gives that of
        any table that the policy consults. Each is written out in full, so no name in the session can shadow one.
        """
        inputs = (own, list(columns.items()), [raw(name) for name in self.consults(table)])
        if table not in self._relations or self._relations[table][0] != inputs:
            self._relations[table] = inputs, self._relation(table, columns, own, raw)
        return self._relations[table][1]

    def _relation(self, table: str, columns: Mapping[str, str], own: str, raw: Callable[[str], str]) -> str:
        masks = {fold(column): sql for column, sql in self.rights.tables[table].mask.items()}
        filtered = self.rights.filters_rows(table)

        def shown(column: str, kind: str) -> str:
            if fold(column) in masks:
                return f"({self._filled(masks[fold(column)])}) AS {quote(column)}"
            if filtered and (plain := _without_enums(kind)) != kind:  # the type lists the values of hidden rows
                return f"CAST({quote(column)} AS {plain}) AS {quote(column)}"
            return quote(column)

        lookups = [f"{quote(name)} AS NOT MATERIALIZED ({raw(name)})" for name in sorted(self._looked_up(table))]
        head = f"WITH {', '.join(lookups)} " if lookups else ""
        listed = ", ".join(shown(column, kind) for column, kind in columns.items())
        return f"{head}SELECT {listed} FROM {self._visible_rows(table, own, raw)}"

    def _visible_rows(self, table: str, own: str, raw: Callable[[str], str]) -> str:
        for reference in self.rights.parents(table):
            parent = reference.target
            # The keys are renamed in a query of their own, so the parent's filter cannot bind to the child's columns.
            keys = ", ".join(f"{quote(parent, its)} AS k{at}" for at, (_, its) in enumerate(reference.columns))
            visible = f"SELECT {keys} FROM {self._visible_rows(parent, raw(parent), raw)}"
            theirs = ", ".join(f"k{at}" for at in range(len(reference.columns)))
            ours = [quote(table, column) for column, _ in reference.columns]
            # As a value, the test is a join that keeps the rows' order, whatever the size of either table.
            test = f"coalesce(({', '.join(ours)}) IN (SELECT {theirs} FROM __parent), FALSE)"
            test += "".join(f" AND {column} IS NOT NULL" for column in ours if ours[1:])
            own = f"WITH __parent AS ({visible}) SELECT * FROM ({own}) AS {quote(table)} WHERE {test}"
        predicate = self.predicate(table)
        return f"({own}) AS {quote(table)}" + (f" WHERE ({predicate})" if predicate else "")

    def _looked_up(self, table: str) -> set[str]:
        names = {fold(name[0]) for part in self.rights.fragments(table) for name in part.tables}
        return {name for name in self.rights.config.settings.tables if fold(name) in names} if names else set()

    def _filled(self, sql: str) -> str:
        text = self.rights.config.fragments[sql].render(lambda name: quote(*name))
        return bind(text, self._claims, _claim_literal)


class Misfit(ConfigError):
    """A policy does not fit its table's data. Only `detail` names what is hidden, and only `check` shows it."""

    def __init__(self, table: str, detail: str = "") -> None:
        super().__init__(f"The policy on {table} does not fit its data. `shelduck check` gives the reason.")
        self.table = table
        self.detail = detail

    def __reduce__(self) -> tuple[type[ConfigError], tuple[str]]:
        return ConfigError, (str(self),)


def _claim(name: str, value: object, role: str) -> object:
    if value is None:
        raise Refused(f"The role {role} needs the claim {name}.")
    if isinstance(value, list | tuple | set | frozenset):
        return sorted((_claim(name, member, role) for member in value), key=repr)
    if not isinstance(value, str | int | float | Decimal | dt.date):
        raise Refused(f"The claim {name} must be text, a number, a date, true or false, or a list of those.")
    if isinstance(value, str) and value.encode(errors="replace").decode() != value:
        raise Refused(f"The claim {name} is not valid Unicode.")
    return value


def _claim_literal(value: object) -> str:
    """In a test of equality a whole number is text, which takes the column's type: 7 would also match '007'."""
    return literal(str(value) if type(value) is int else value)


def _without_enums(kind: str) -> str:
    return re.sub(r"ENUM\((?:'(?:[^']|'')*'|[, ])*\)", "VARCHAR", kind) if "ENUM(" in kind else kind
