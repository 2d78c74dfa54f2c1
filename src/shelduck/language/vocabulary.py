"""The project's own words, as one role knows them, and what they imply about a metric."""

import re
from collections.abc import Collection
from functools import cache, cached_property

from shelduck.language import chinese, english
from shelduck.language.names import Names, counts_rows
from shelduck.language.phrases import Item, Meaning, Phrases
from shelduck.language.text import keys, words
from shelduck.semantic import Model

_REMEMBERED = 20_000

_MONEY = "amount amt price cost revenue fee value spend charge income profit margin salary usd cent dollar gmv tax"
_MONEY += " discount payment refund expense donation tip premium principal fare"
_QUANTITY = "quantity qty unit count cnt num number hour day minute night seat item piece headcount"
_GOOD = "revenue sale profit margin turnover income order unit sold rating score gmv booking signup conversion aov"
_BAD = "cost refund refunded return returned churn churned cancelled canceled cancellation loss lost late error failed "
_BAD += "risk delay time discount tax fee complaint overdue"
_SALE = "sale sold sell revenue turnover gmv buyer 销售 销量"
_PAID = "payment sale refund fee expense charge donation purchase deposit withdrawal tip salary cost"
_COST = "cost fee spend expense 成本 费用 运费"
_SENT = "shipment parcel package delivery consignment message email notification invoice 发货 运单 快递"
_DURATION = "time duration wait length stay delay second minute hour day 时长 时间 时效"
_PEOPLE = "customer user patient member account client guest student subscriber buyer seller merchant employee doctor "
_PEOPLE += "driver rider player donor visitor supplier vendor agent 客户 用户 会员 患者"
_JOINING = ("join", "signup", "sign", "register", "registr")
_LATER = "closed resolved shipped delivered paid completed due end updated cancelled finished last expired returned"
_OUTCOMES = "defaulted churned closed resolved solved repaid paid settled expired terminated discharged graduated won"
_OUTCOMES += " delivered"


@cache
def grammar() -> Phrases:
    return Phrases.of(english.GRAMMAR, chinese.GRAMMAR)


class Vocabulary:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._known: dict[str, tuple[list[Meaning], bool]] = {}
        self._dimensions: dict[str, Collection[str]] = {}
        self._counts: dict[str, bool] = {}
        self._above: dict[str, frozenset[str]] = {}
        self._terms: dict[str, frozenset[str]] = {}

    @cached_property
    def names(self) -> Names:
        return Names(self.model)

    def at(self, tokens: list[str], start: int) -> list[Item]:
        """The project's phrases, then the grammar's, that start at a token."""
        found: list[Item] = []
        key, end = tokens[start], start + 1
        while True:
            meanings, continues = self._known.get(key) or self._look_up(key)
            for kind, value in meanings:
                found.append(Item(kind, value, start, end))
            if not continues or end == len(tokens):
                return found
            key, end = f"{key} {tokens[end]}", end + 1

    def _look_up(self, key: str) -> tuple[list[Meaning], bool]:
        """What a phrase means, and whether a longer one may begin with it."""
        common = grammar()
        meanings = self.names.meanings(key) + common.meanings.get(key, [])
        entry = meanings, key in common.prefixes or self.names.may_continue(key)
        if len(self._known) < _REMEMBERED and len(key) < 100:
            self._known[key] = entry
        return entry

    def counts_rows(self, name: str) -> bool:
        return counts_rows(self.model, name)

    @cached_property
    def aliases(self) -> dict[str, dict[str, list[str]]]:
        """For each dimension that declares them, the stored values behind each other word for one."""
        found: dict[str, dict[str, list[str]]] = {}
        for name, dimension in self.model.dimensions.items():
            for stored, others in dimension.values.items():
                for key in keys(others):
                    found.setdefault(name, {}).setdefault(key, []).append(stored)
        return found

    def above(self, table: str) -> frozenset[str]:
        """The table, and those of which each of its rows has at most one."""
        if table not in self._above:
            found, pending = {table}, [table]
            while pending:
                targets = {reference.target for reference in self.model.config.references(pending.pop())} - found
                found |= targets
                pending += targets
            self._above[table] = frozenset(found)
        return self._above[table]

    def dimensions_of(self, metric: str) -> Collection[str]:
        if metric not in self._dimensions:
            self._dimensions[metric] = self.model.dimensions_of(metric)
        return self._dimensions[metric]

    def parts(self, name: str) -> list[str]:
        """The aggregates of which a metric is made."""
        formula = self.model.metrics[name].formula
        if not formula:
            return [name]
        used = [word for word in re.findall(r"\w+", formula) if word in self.model.metrics and word != name]
        return [part for word in used for part in self.parts(word)]

    def tables(self, name: str) -> set[str]:
        return {self.model.metrics[part].table or "" for part in self.parts(name)}

    def time_of(self, table: str) -> str:
        model = self.model.config.semantic.tables.get(table)
        return (model and model.time) or ""

    def terms(self, name: str) -> frozenset[str]:
        """The words of a metric's name and synonyms."""
        if name not in self._terms:
            self._terms[name] = frozenset(words(" ".join((name, *self.model.metrics[name].synonyms))))
        return self._terms[name]

    def is_count(self, name: str) -> bool:
        if name not in self._counts:
            self._counts[name] = (self.model.aggregate_of(name) or "").startswith("count")
        return self._counts[name]

    def varies_within(self, name: str, dimension: str) -> bool:
        """Whether one of the things that a distinct count counts may have rows with several of a dimension's values."""
        model = self.model
        if model.aggregate_of(name) != "count distinct":
            return False
        metric = model.metrics[self.parts(name)[0]]
        table, columns = metric.table or "", set(re.findall(r"\w+", metric.sql or ""))
        own = model.config.semantic.tables.get(table)
        counted = [one.target for one in model.config.references(table) if one.columns[0][0] in columns]
        counted += [table] if own and own.key and columns >= {*own.key} else []
        return not any(model.dimensions[dimension].table in self.above(one) for one in counted)

    def is_measured_in(self, name: str, unit: str) -> bool:
        """Whether an amount in this unit is on the metric's scale, as far as its definition tells."""
        if unit == "currency":
            return not self.countable(name)
        metric = self.model.metrics[name]
        return not self.is_count(name) and unit in words(f"{name} {metric.sql} {metric.description}")

    def is_duration(self, name: str) -> bool:
        return not self.is_count(name) and not self.terms(name).isdisjoint(_DURATION.split())

    def holds_people(self, table: str) -> bool:
        return not {*words(table)[-1:]}.isdisjoint(_PEOPLE.split())

    def activity_of(self, name: str) -> list[str]:
        """For a count of people, the tables that say when they did something, which is not when they joined."""
        table = self.model.metrics[name].table or ""
        if not (self.counts_rows(name) and self.holds_people(table)):
            return []
        timed = (other for other in self.model.rights.tables if other != table and self.time_of(other))
        return [other for other in timed if table in self.above(other) and "." not in self.time_of(other)]

    def is_balance(self, name: str) -> bool:
        return all(self.model.metrics[part].semi_additive == "last" for part in self.parts(name))

    def countable(self, name: str) -> bool:
        """Whether "how many" asks for it: units and clicks, but not sales, which are money."""
        if self.is_count(name):
            return True
        summed = set(words(self.model.metrics[name].sql or "")) - {"sum"}
        if self.model.aggregate_of(name) != "sum" or not (summed | set(words(name))).isdisjoint(_MONEY.split()):
            return False
        plain = summed <= self.terms(name) and summed.isdisjoint(_SALE.split())
        return plain or not summed.isdisjoint(_QUANTITY.split()) or {"then", "1"} <= summed

    def sums_money(self, name: str) -> bool:
        said = self.terms(name) | {*words(self.model.metrics[name].sql or "")}
        return self.model.aggregate_of(name) == "sum" and not (self.countable(name) or said.isdisjoint(_MONEY.split()))

    def adds_up(self, name: str) -> bool:
        """Whether it measures money or a quantity, of which a row's parent has the sum."""
        return not {*words(self.model.metrics[name].sql or "")}.isdisjoint(f"{_MONEY} {_QUANTITY}".split())

    def comes_later(self, name: str, status: str) -> bool:
        """Whether a status names an event that tends to come long after the date that a metric goes by."""
        if status.lower() not in _OUTCOMES.split():
            return False
        metric = self.model.metrics[self.parts(name)[0]]
        time = {*map(_root, words(metric.time or self.time_of(metric.table or "")))}
        paying = status.lower() in ("paid", "settled") and not time.isdisjoint(("pay", "order", "purchas"))
        return not paying and time.isdisjoint(map(_root, _OUTCOMES.split()))

    def counts_money(self, name: str) -> bool:
        """Whether it counts things whose name also stands for their amount."""
        return self.is_count(name) and not {*words(name)}.isdisjoint(_PAID.split())

    def more_is_better(self, name: str) -> bool:
        return not self.terms(name).isdisjoint(_GOOD.split()) and self.terms(name).isdisjoint(_BAD.split())

    def takes_verb(self, name: str, verb: str, dated: bool = True) -> bool:
        """Whether a verb only says what the metric counts: "sold" of sales, "ordered" when its time is ordered_at.

        `any`, `new`, `sale`, `cost`, `send` and `join` stand for the grammar's classes of verbs.
        """
        metric = self.model.metrics[self.parts(name)[0]]
        table = metric.table or ""
        time = words(metric.time or self.time_of(table))
        own = self.terms(name) | {*words(table)}
        begins = {*map(_root, time)}.isdisjoint({*map(_root, _LATER.split())} - {*map(_root, words(table))})
        if verb in ("any", "new"):
            return (begins or not dated) if verb == "any" else begins and dated and self.counts_rows(name)
        if verb == "join":
            return self.counts_rows(name) and not {*map(_root, time)}.isdisjoint(_JOINING)
        if verb == "send":
            return (begins or not dated) and not own.isdisjoint(_SENT.split())
        if verb in ("sale", "cost"):
            return not own.isdisjoint((_SALE if verb == "sale" else _COST).split())
        return _root(verb) in map(_root, [*time, *words(name)] + ([] if dated and not begins else [*own]))

    def percent_scale(self, name: str) -> int | None:
        """What the metric gives for 100%, where its SQL shows that."""
        metric = self.model.metrics[name]
        sql = (metric.formula or metric.sql or "").lower()
        if "100" in sql:
            return 100
        rate = not self.terms(name).isdisjoint(("rate", "ratio", "share", "margin", "percent", "pct", "率"))
        return 1 if rate and ("/" in sql or (sql.startswith("avg") and re.search(r"[=<>]|::|case", sql))) else None


def _root(word: str) -> str:
    word = re.sub(r"(ed|ing|ment|ation|ion|e|s)?( ?up)?$", "", word, count=1)
    return word[:-1] if word[-2:-1] == word[-1:] else word
