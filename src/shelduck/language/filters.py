"""Rules that turn values, and the words around them, into filters."""

from typing import NamedTuple

from shelduck.language.lattice import Options
from shelduck.language.phrases import Item, Unclear
from shelduck.language.rewrite import Rule, Scope, keep, one, pick
from shelduck.language.text import singular, words
from shelduck.semantic.request import Filter, Operator

_AGAINST = {
    "to": {"origin", "source", "from", "departure", "sender", "pickup", "start"},
    "from": {"destination", "dest", "to", "arrival", "recipient", "dropoff", "target", "end"},
}
"""The words in a dimension's name that a preposition rules out: a flight to Oslo does not have it as origin."""


class Choice(NamedTuple):
    filter: Filter
    named: bool = False
    """Its dimension was named."""
    prep: str | None = None
    joiners: frozenset[str] = frozenset()


def _qualify(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "The east region", "business customers": the name beside a value says whose value it is."""
    value, name = pick(items, "value")[0], pick(items, "dim", "noun")[0]
    lattice = scope.lattice
    if any(lattice.text.at(prep.start) != "of" and lattice.text.at(prep.end) != "(" for prep in pick(items, "prep")):
        return None
    dimensions = lattice.vocabulary.model.dimensions
    if name.kind == "dim":
        options = {key: found for key, found in value.value.items() if key == name.value}
    else:
        options = {key: found for key, found in value.value.items() if dimensions[key].table == name.value}
    if not options:
        return None
    if name.kind == "dim":
        lattice.named.add(value.start)
    narrowed = value.as_a("value", options)
    if negation := pick(items, "not"):  # the dimension may also be what is ranked: "top categories other than tools"
        return [name.as_a("label", name.value), *negation, narrowed]
    return [narrowed] if name.kind == "dim" else [narrowed if item is value else item for item in items]


def _numeric(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Floor 3", "rating of 4 or more", "2 bedrooms"."""
    name, amounts, tests = pick(items, "dim")[0].value, pick(items, "number"), pick(items, "test")
    if items[0].kind == "number" and not scope.kinds.isdisjoint(("most", "top", "which")):
        return None
    if not (listing := scope.lattice.listing(name)) or any(amount.value.unit == "percent" for amount in amounts):
        return None
    said = scope.lattice.text.at(items[-1].end - 1)
    if len(items) == 2 and items[-1].kind == "dim" and said != singular(said) and said not in name.lower():
        return None  # "on 2 floors" counts them
    negated = bool(pick(items, "not"))
    if tests:
        if (
            listing.kind != "number"
            or negated
            or any(amount.unit not in (None, "currency") for _, amount in tests[0].value)
        ):
            return None
        made = [Filter(name, operator, (amount.value,)) for operator, amount in tests[0].value]
    else:
        typed = [" ".join(scope.lattice.text.tokens[item.start : item.end]) for item in amounts]
        if listing.kind == "number":
            values = [amount.value.value for amount in amounts]
        elif all(key in listing.values for key in typed):
            values = [value for key in typed for value in listing.values[key]]
        else:
            return None
        made = [Filter(name, "not in" if negated else "in", tuple(values))]
    joiners = frozenset(item.kind for item in items)
    return [one("filter", Choice(part, True, None, joiners), items)[0] for part in made]


def _nth(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "The third floor"."""
    return _numeric(scope, [items[0].as_a("number", items[0].value), items[1]])


def _left_out(scope: Scope, items: list[Item]) -> list[Item] | None:
    """把华东去掉."""
    return one("outside", None, items) if items[0].value == "wide" and scope.lattice.text.language == "zh" else None


def _truth(scope: Scope, items: list[Item]) -> list[Item] | None:
    listing = scope.lattice.listing(items[0].value)
    if not listing or listing.kind != "boolean":
        return None
    return one("filter", Choice(Filter(items[0].value, "in", (items[-1].value,)), True), items)


def _blank(scope: Scope, items: list[Item]) -> list[Item] | None:
    """ "Tickets with no channel"; but "no channel" alone may lift a grouping."""
    name, text = pick(items, "dim")[0], scope.lattice.text
    if items[0].kind == "lacking":
        bare = text.at(name.start - 1) == "without"
        listing = scope.lattice.listing(name.value)
        if bare or "metric" not in scope.kinds or not listing or listing.kind == "boolean":
            return None
    operator: Operator = "is not null" if pick(items, "not") else "is null"
    return one("filter", Choice(Filter(name.value, operator), True), items)


def _choose(scope: Scope, items: list[Item]) -> list[Item]:
    """A list of values, with any negation and preposition before it."""
    values = pick(items, "value")
    lead = items[: items.index(values[0])]
    negation = pick(lead, "not")
    if items[-1].kind == "afterwards" and not negation:
        raise Unclear("words", items[-1])
    wide = bool(pick(items, "outside")) or any(item.value == "wide" for item in negation)
    prep = next((item.value if item.kind == "prep" else item.kind for item in pick(lead, "prep")), None)
    runs: list[tuple[list[Item], Options, set[str]]] = []
    between: set[str] = set()
    for item in items[len(lead) :]:
        if item.kind != "value":
            between.add(item.kind)
            continue
        options = _fitting(scope, item, prep)
        shared = {name: runs[-1][1][name] + found for name, found in options.items() if runs and name in runs[-1][1]}
        if shared and (between or scope.lattice.text.language == "zh"):
            runs[-1] = [*runs[-1][0], item], shared, runs[-1][2] | between
        elif runs and not _may_meet(scope, runs[-1][0][-1], item, between, wide):
            raise Unclear("scope", runs[-1][0][-1], item)
        else:
            runs.append(([item], options, set()))
        between = set()
    if wide and not negation and (len(runs) > 1 or (prep and pick(items, "comma"))):
        raise Unclear("scope", *values)  # "in the east, tools excluded"
    made = []
    for at, (members, options, joiners) in enumerate(runs):
        if len(options) != 1:
            raise Unclear("value" if options else "words", *members, detail=", ".join(options))
        [(name, found)] = options.items()
        named = any(member.start in scope.lattice.named for member in members)
        declared = all((member.start, member.end) in scope.lattice.declared for member in members)
        if (unlisted := [other for other in scope.lattice.unlisted if other != name]) and not (named or declared):
            raise Unclear("unlisted", *members, detail=", ".join(unlisted))
        operator = "not in" if wide or (negation and at == 0) else "in"
        chosen = Filter(name, operator, tuple(dict.fromkeys(found)))  # type: ignore[arg-type]
        made += one("filter", Choice(chosen, named, prep, frozenset(joiners)), members)
    return made


def _fitting(scope: Scope, value: Item, prep: str | None) -> Options:
    vocabulary = scope.lattice.vocabulary
    options: Options = value.value
    if len(options) > 1:
        usable = [vocabulary.dimensions_of(metric) for metric in scope.metrics]
        options = {name: found for name, found in options.items() if any(name in names for names in usable)}
    if prep in _AGAINST:
        return {name: found for name, found in options.items() if _AGAINST[prep].isdisjoint(words(name))}
    return options


def _may_meet(scope: Scope, one: Item, other: Item, between: set[str], negated: bool) -> bool:
    """Whether values of two dimensions, said in a row, are plainly two conditions that both hold."""
    if negated:
        return bool(between) and between.isdisjoint(("versus", "prep"))
    both_named = {one.start, other.start} <= scope.lattice.named and "is" in scope.kinds
    predicate = scope.lattice.text.at(one.start - 1) in ("is", "are", "was", "were", "both")
    return between <= {"comma"} or ((both_named or predicate) and between <= {"and", "comma"})


def _negative_first(scope: Scope, items: list[Item]) -> list[Item] | None:
    """In 不含图书的华东销售额, 的 ends what is left out."""
    at = items[-1].end
    return (
        [*items, Item("pause", None, at, at)]
        if scope.lattice.text.at(at) == "的" and "外" not in scope.lattice.text.tokens[at:]
        else None
    )


_LIST = "(and|or|comma|versus)"
RULES = (
    Rule("dim", "dim (is|prep)? test", _numeric),
    Rule("number", f"dim (is|prep)? not? number ({_LIST} number)*", _numeric),
    Rule("number", f"number ({_LIST} number)* dim", _numeric),
    Rule("test", "test dim", _numeric),
    Rule("nth", "nth dim", _nth),
    Rule("blank", "dim is? not? blank | blank dim", _blank),
    Rule("lacking", "lacking dim", _blank),
    Rule("truth", "dim is? truth", _truth),
    Rule("value", "dim (is|prep | have (?= is|not) is?)? not? value", _qualify),
    Rule("value", "value (dim|noun)", _qualify),
    Rule("noun", "noun is value", _qualify),
    Rule("noun", f"(?<= value) noun (?= {_LIST} prep? value noun)", keep()),
    Rule("not", "(?<= value) not $", _left_out),
    Rule("not", f"not prep? value ({_LIST} value)*", _negative_first),
    Rule(
        "value",
        f"prep? (not prep?)? value (({_LIST} prep?)? value)* (noun? outside | afterwards)?",
        _choose,
    ),
    Rule("other", "(?<= filter) other (dim|noun)?", keep()),
    Rule("pause", "pause", keep()),
)
