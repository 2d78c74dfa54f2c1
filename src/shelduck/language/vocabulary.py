"""The project's own words, as one role knows them, and what they imply about a metric."""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from shelduck.language import chinese, english
from shelduck.language.phrases import Item, Meaning, Phrases
from shelduck.language.text import is_chinese, keys, singular, words
from shelduck.semantic import Model

_HEADS = {"total": "sum", "sum of": "sum", "number of": "count", "num": "count", "count of": "count", "总": "sum"}
_HEADS |= {"average": "avg", "avg": "avg", "mean": "avg", "平 均": "avg", "median": "median"}
_HEADS |= {"max": "max", "maximum": "max", "min": "min", "minimum": "min"}
_TAILS = {"count": "count", "total": "sum", "数 量": "count", "总 数": "count", "数": "count", "量": "count"}
_HEAD_WORDS = tuple(f"{head} " for head in _HEADS)
_TAIL_WORDS = tuple(f" {tail}" for tail in _TAILS)

_REMEMBERED = 20_000

_MONEY = "amount amt price cost revenue fee value spend charge income profit margin salary usd cent dollar gmv tax"
_QUANTITY = "quantity qty unit count cnt num number hour day minute night seat item piece headcount"
_GOOD = "revenue sale profit margin turnover income order unit sold rating score gmv booking signup conversion aov"
_BAD = "cost refund refunded return returned churn churned cancelled canceled cancellation loss lost late error failed "
_BAD += "risk delay time discount tax fee complaint overdue"
_SALE = "sale sold sell revenue turnover gmv buyer 销售 销量"
_PAID = "payment sale refund fee expense charge donation purchase deposit withdrawal tip salary cost"
_COST = "cost fee spend expense 成本 费用 运费"
_LATER = "closed resolved shipped delivered paid completed due end updated cancelled finished last expired returned"


class Mention(NamedTuple):
    """A metric as it was named."""

    name: str
    needs: str | None = None
    """The aggregate word that was left off its name: "rating" for average_rating."""
    inflected: bool = False
    """Said in the singular although defined in the plural: "the largest order" is no count of orders."""
    said: frozenset[str] = frozenset()
    """The aggregate words that came with it."""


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
    def phrases(self) -> Phrases:
        return Phrases(self._entries())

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
        """What a phrase means, in the singular or the plural, and whether a longer one begins with it."""
        plural = key[:-1] + "ies" if key[-1] == "y" else key + "es" if key[-1] in "sxh" else key + "s"
        found: list[Meaning] = []
        taken: set[str] = set()
        for form in (key, singular(key), plural):
            for kind, value in [meaning for meaning in self.phrases.meanings.get(form, ()) if meaning[0] not in taken]:
                taken.add(kind)
                if kind == "metric":
                    value = Mention(value, None, form is plural)
                elif kind == "stem":
                    kind, value = "metric", Mention(value[0], value[1], singular(key) == key and not is_chinese(key))
                found.append((kind, value))
        entry = found + grammar().meanings.get(key, []), key in self.phrases.prefixes or key in grammar().prefixes
        if len(self._known) < _REMEMBERED and len(key) < 100:
            self._known[key] = entry
        return entry

    def _entries(self) -> Iterator[tuple[str, Meaning]]:
        model = self.model
        metrics = [(phrase, name) for name, metric in model.metrics.items() for phrase in (name, *metric.synonyms)]
        for key, (_, name) in zip(keys(phrase for phrase, _ in metrics), metrics, strict=True):
            yield key, ("metric", name)
            if key[-1:] == "额" and (model.metrics[name].sql or "").lower().startswith("sum"):
                yield key[:-1] + "总 额", ("metric", name)  # 销售总额 is 销售额
            if key.startswith(_HEAD_WORDS) or key.endswith(_TAIL_WORDS):
                yield from self._stems(key, name)
        named: list[tuple[str, Meaning]] = [(table, ("noun", table)) for table in model.rights.tables]
        for name, metric in model.metrics.items():
            if metric.table and self.counts_rows(name):
                named.append((metric.table, ("stem", (name, "count"))))
        for name, dimension in model.dimensions.items():
            phrases = [name, *dimension.synonyms]
            entity = singular(dimension.table.lower()) == name.lower() or dimension.sql.lower() in ("name", "title")
            if name.lower().endswith("_name") and name[:-5] not in model.dimensions:
                phrases.append(name[:-5])
            named += [(phrase, ("dim", name)) for phrase in phrases]
            named += [(phrase, ("noun", dimension.table)) for phrase in phrases if entity]
        yield from zip(keys(phrase for phrase, _ in named), (meaning for _, meaning in named), strict=True)

    def _stems(self, key: str, name: str) -> Iterator[tuple[str, Meaning]]:
        stems = [(key[len(head) + 1 :], how) for head, how in _HEADS.items() if key.startswith(head + " ")]
        stems += [(key[: -len(tail) - 1], how) for tail, how in _TAILS.items() if key.endswith(" " + tail)][:1]
        for stem, how in stems:
            if len(stem) > 1:
                yield stem, ("stem", (name, how))
                if how == "count" and is_chinese(stem) and self.counts_rows(name):
                    yield stem, ("noun", self.model.metrics[name].table)

    def counts_rows(self, name: str) -> bool:
        metric = self.model.metrics[name]
        return (metric.sql or "").lower() in ("count(*)", "count(1)") and not (metric.where or metric.semi_additive)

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

    def counts_money(self, name: str) -> bool:
        """Whether it counts things whose name also stands for their amount."""
        return self.is_count(name) and not {*words(name)}.isdisjoint(_PAID.split())

    def more_is_better(self, name: str) -> bool:
        return not self.terms(name).isdisjoint(_GOOD.split()) and self.terms(name).isdisjoint(_BAD.split())

    def takes_verb(self, name: str, verb: str, dated: bool = True) -> bool:
        """Whether a verb only says what the metric counts: "sold" of sales, "ordered" when its time is ordered_at.

        `any`, `new`, `sale` and `cost` stand for the grammar's classes of verbs.
        """
        metric = self.model.metrics[self.parts(name)[0]]
        time = words(metric.time or self.time_of(metric.table or ""))
        own = self.terms(name) | {*words(metric.table or "")}
        begins = {*map(_root, time)}.isdisjoint(map(_root, _LATER.split()))
        if verb in ("any", "new"):
            return (begins or not dated) if verb == "any" else begins and dated and self.counts_rows(name)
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
