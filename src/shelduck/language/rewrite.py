"""Rewriting a run of items by rules, each a regular expression over the items' kinds."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import msgspec

from shelduck.language.lattice import Lattice
from shelduck.language.phrases import Item


class Scope(NamedTuple):
    """What a rule may consult: the question, and the metrics that it is about."""

    lattice: Lattice
    metrics: tuple[str, ...]
    kinds: set[str]


Action = Callable[[Scope, list[Item]], list[Item] | None]


class Rule(msgspec.Struct, frozen=True):
    """Tried only where a kind in `needs` occurs. The action gives what replaces the match, or None to leave it."""

    needs: str
    pattern: str
    action: Action


class _Letters(dict[str, str]):
    def __missing__(self, kind: str) -> str:
        return self.setdefault(kind, chr(next(_CODES)))


_CODES = iter(range(0x80, 0x800))
_LETTERS = _Letters()


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"[a-z_]+", lambda kind: _LETTERS[kind[0]], pattern).replace(" ", ""))


def rewrite(scope: Scope, items: list[Item], rules: Iterable[Rule]) -> list[Item]:
    kinds = scope.kinds
    letters = "".join([_LETTERS[item.kind] for item in items])
    for rule in rules:
        if rule.needs not in kinds:
            continue
        at = 0
        while match := _compiled(rule.pattern).search(letters, at):
            start, end = match.span()
            if (made := rule.action(scope, items[start:end])) is None:
                at = start + 1
                continue
            items = items[:start] + made + items[end:]
            letters = letters[:start] + "".join([_LETTERS[item.kind] for item in made]) + letters[end:]
            kinds.update(item.kind for item in made)
            at = start + len(made)
    return items


def one(kind: str, value: object, items: list[Item]) -> list[Item]:
    """One item in the place of several."""
    return [Item(kind, value, items[0].start, items[-1].end)]


def pick(items: list[Item], *kinds: str) -> list[Item]:
    return [item for item in items if item.kind in kinds]


def keep(*kinds: str) -> Action:
    return lambda _, items: pick(items, *kinds)


def become(kind: str, source: str) -> Action:
    """The whole match becomes a `kind` that holds the value of its `source`."""
    return lambda _, items: one(kind, pick(items, source)[0].value, items)
