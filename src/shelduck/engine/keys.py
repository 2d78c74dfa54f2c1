"""Follows partition keys through the relations of a FROM clause: which columns are keys, and which are equal."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from shelduck.engine.names import View
from shelduck.sql import tree
from shelduck.sql.text import fold
from shelduck.sql.tree import Node


class Use:
    """`conditions` must all hold, over the partition keys by their folded names. Unless `read`, no row is needed."""

    def __init__(self, view: View, read: bool) -> None:
        self.view, self.read = view, read
        self.conditions: list[Node] = []


class Key(NamedTuple):
    """A column that is a use's partition key, unchanged; or else, if `nullable`, NULL from an outer join."""

    use: Use
    name: str
    type: str
    nullable: bool = False
    led: bool = False
    """The column is another table's, which the key must equal for its row to be joined."""

    @property
    def channel(self) -> tuple[Use, bool, bool]:
        """Keys may stand in one condition only if this is the same."""
        return self.use, self.nullable, self.led


Outputs = dict[str, tuple[Key, ...]]


class Item(NamedTuple):
    """One relation of a FROM clause. `merged` are names that, unqualified, mean a USING column; None: any name."""

    alias: str
    outputs: Outputs
    merged: frozenset[str] | None = frozenset()
    view: View | None = None


def resolve(name: Iterable[str], items: list[Item]) -> tuple[Key, ...]:
    """The keys that a column reference means. Were a second relation to have that name, the query would not bind."""
    *table, column = map(fold, name)
    for item in items:
        named = table == [item.alias] if table else item.merged is not None and column not in item.merged
        if named and column in item.outputs:
            return item.outputs[column]
    return ()


def _rekeyed(items: list[Item], change: Callable[[tuple[Key, ...]], tuple[Key, ...]]) -> list[Item]:
    return [item._replace(outputs={name: change(keys) for name, keys in item.outputs.items()}) for item in items]


def made_nullable(items: list[Item]) -> list[Item]:
    return _rekeyed(items, lambda keys: tuple(key._replace(nullable=True) for key in keys))


def linked(items: list[Item], first: tuple[Key, ...], second: tuple[Key, ...]) -> list[Item]:
    """Two columns are equal in every row that counts, so what holds for one holds for the other."""
    both = tuple(dict.fromkeys(first + second))
    if not first or not second or len({key.type for key in both}) > 1 or any(key.nullable for key in both):
        return items
    return _rekeyed(items, lambda keys: both if keys in (first, second) else keys)


def led(left: list[Item], right: list[Item], condition: Node | None, using: Iterable[str]) -> list[Item]:
    """A left row can match only right rows with an equal key, so what holds for its key holds for theirs."""
    pairs = [(resolve((name,), left), resolve((name,), right)) for name in using]
    for names in equalities(condition):
        pairs += [(resolve(ours, left), resolve(theirs, right)) for ours, theirs in (names, names[::-1])]
    for ours, theirs in pairs:
        both = ours + tuple(key._replace(led=True) for key in theirs)
        if ours and len({key.type for key in both}) == 1 and not any(key.nullable for key in both):
            left = _rekeyed(left, lambda keys, ours=ours, both=both: both if keys == ours else keys)  # type: ignore[misc]
    return left


def equalities(condition: Node | None) -> list[list[list[str]]]:
    """The pairs of columns that a condition requires to be equal."""
    terms = (term for term in tree.conjuncts(condition) if term["type"] == "COMPARE_EQUAL")
    pairs = ([term[side].get("column_names") for side in ("left", "right")] for term in terms)
    return [pair for pair in pairs if all(pair)]


def merged_on(items: list[Item], using: frozenset[str] | None) -> list[Item]:
    return [
        item._replace(merged=None if using is None or item.merged is None else item.merged | using) for item in items
    ]
