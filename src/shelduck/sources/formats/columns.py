"""Chooses a column's type from the shapes of all its values, and refuses where that would be a guess."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal, NamedTuple

import msgspec

from shelduck.config.formats import FileOptions
from shelduck.sources.formats import shapes as sql
from shelduck.sources.formats.shapes import FAMILIES
from shelduck.sql.text import fold, literal

TEXT = "VARCHAR"
_DECLARED = {"text": TEXT, "integer": "BIGINT", "number": "DOUBLE"}
_WHOLE = frozenset({"integer", "long"})
_CODES = frozenset({"digits", "code"})
_POINT, _COMMA = frozenset({"decimal", "long decimal", "point"}), frozenset({"comma"})
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|day|dob)([\W_]|$)|_(at|on)$|^[a-z]+[^e]ed$)|[a-z]Date$|日期")
_WIDER = {("BIGINT", "DOUBLE"): "DOUBLE", ("DATE", "TIMESTAMP"): "TIMESTAMP"}

Stored = Literal["number", "text"]
"""How all of a column's values are stored, in a file that stores some as numbers."""


class Doubt(Exception):
    """The first value of one of these shapes cannot be read without a guess."""

    def __init__(self, shapes: Collection[str], problem: str) -> None:
        super().__init__(problem)
        self.shapes = shapes


class Seen(NamedTuple):
    """What one column of one file holds. `marks` are the flags of `grid._MARKS` that any value has."""

    counts: Counter[str]
    marks: set[str]


class Reading(msgspec.Struct, frozen=True):
    """How to read a column: `value` casts to `kind`, and `text` is for a table in which the column is text.

    `kind` is empty if there are no values, and `coded` says that they are whole numbers or codes.
    """

    kind: str
    value: str
    text: str
    coded: bool = False


def joined(one: Reading, other: Reading) -> Reading | None:
    """The reading whose type holds the values of both files, if there is one."""
    if one.kind == other.kind or not one.kind or not other.kind:
        return one if one.kind else other
    wider = TEXT if one.coded and other.coded else _WIDER.get((min(one.kind, other.kind), max(one.kind, other.kind)))
    return Reading(wider, "", "", wider == TEXT) if wider else None


def likely_shapes(name: str, sample: Counter[str], options: FileOptions) -> list[str]:
    """The shapes that most values will have, and of which only the shape counts."""
    family = _family(sample)
    if family is None and sample["text"]:
        return ["text"]
    if family == "number" and (_DATE_NAME.search(name) or fold(name) in map(fold, options.types)):
        return []
    return [shape for shape, _ in sample.most_common() if shape != "text"]


class Chooser:
    """For the columns of one file. `point` says that the format writes 1.5 for one and a half, as a rule."""

    def __init__(self, options: FileOptions, columns: Collection[Seen], *, point: bool, keeps_empty: bool) -> None:
        self._options, self._point, self._keeps_empty = options, point, keeps_empty
        self._types = {fold(name): kind for name, kind in options.types.items()}
        self._in_file = {shape for seen in columns if _family(seen.counts) == "number" for shape in seen.counts}

    def reading(self, name: str, cell: str, seen: Seen, stored: Stored | None) -> Reading:
        options, declared = self._options, self._types.get(fold(name))
        counts = Counter({shape: count for shape, count in seen.counts.items() if shape != "missing"})
        found, family = set(counts), _family(counts)
        value = sql.tidied(cell) if "untidy" in seen.marks else cell
        text = value if options.tidy else cell
        for word in (*options.nulls, *([""] if "empty" in seen.marks and not self._keeps_empty else [])):
            text = f"nullif({text}, {literal(word)})"
        if "absent" in seen.marks:
            value = f"CASE WHEN NOT {sql.is_missing(value, options)} THEN {value} END"
        as_text = f"types: {{{name}: text}}"

        if declared in ("date", "timestamp"):
            family = "date"
            if options.date_format and found & _WHOLE:
                found = found - _WHOLE | {"spelled"}
        elif declared:
            family = None if declared == "text" else "number"
            found = {"integer" if shape == "digits" else shape for shape in found}
        elif not found:
            return Reading("", "NULL", text)
        elif found <= _WHOLE | _CODES and (found & _CODES or stored == "text"):
            return Reading(TEXT, text, text, coded=True)
        if family is None:
            return Reading(TEXT, text, text)
        if odd := found - FAMILIES[family]:
            fix = f"Correct it, list it under nulls, or read the column as text with {as_text}."
            raise Doubt(odd, f"is not a {family} like the column's other values. {fix}")
        if family == "number":
            kind, value = self._number(name, value, found, seen.marks, stored)
        elif family == "date":
            _check_dates(found, as_text, formatted=bool(options.date_format))
            kind = "TIMESTAMP" if "timed" in seen.marks or declared == "timestamp" else "DATE"
            value = sql.as_time(value, found, options)
        else:
            kind = {"zoned": "TIMESTAMP WITH TIME ZONE", "clock": "TIME", "boolean": "BOOLEAN"}[min(found)]
        kind = _DECLARED.get(declared, declared.upper().replace(" ", "")) if declared else kind
        return Reading(kind, value, text, coded=found <= _WHOLE)

    def _number(
        self, name: str, value: str, found: set[str], marks: set[str], stored: Stored | None
    ) -> tuple[str, str]:
        declared = self._types.get(fold(name))
        fix = f"Say which it is with types: {{{name}: number}} or {{{name}: text}}."
        if not declared:
            if "dressed" in found:
                raise Doubt(
                    {"dressed"}, f"has a unit, a currency or wide digits. {fix} A number keeps just the digits."
                )
            if found - _WHOLE and (long := found & {"long", "long decimal"}):
                raise Doubt(long, f'would lose digits as a fraction. Set types: {{{name}: "decimal(38,6)"}}.')
            if "not serial" not in marks and _DATE_NAME.search(name):
                raise Doubt(found, f"may be a spreadsheet's day number. Save the column as dates. {fix}")
        found = found | (marks & {"point", "comma", "point?", "comma?"})
        decimal = "." if stored == "number" else self._decimal(found)
        fractions = found & {"decimal", "infinite", "point?" if decimal == "." else "comma?"}
        fractional = bool(fractions) or f"has {decimal}" in marks
        if declared == "integer" and fractional and "fraction" in marks:
            raise Doubt(found - _WHOLE, f"is in a column that has fractions. Set types: {{{name}: number}}.")
        return "DOUBLE" if fractional else "BIGINT", sql.as_number(value, found, decimal)

    def _decimal(self, found: set[str]) -> str:
        """The column's own values settle its decimal mark, or else those of the file's other columns."""
        fix = "Set decimal: '.' or decimal: ','."
        if given := self._options.decimal:
            if against := found & (_COMMA if given == "." else _POINT):
                raise Doubt(against, f"does not have the decimal mark '{given}' that the table's settings give.")
            return given
        if found & _POINT and found & _COMMA:
            raise Doubt(_COMMA, "has a decimal comma, and others in the column have a point. Correct one or the other.")
        if self._point and found >= {"point?", "comma"}:
            raise Doubt({"point?"}, f"could be a fraction or thousands. {fix}")
        if found & (_POINT | _COMMA) or not (unsure := found & {"point?", "comma?"}):
            return "," if found & _COMMA else "."
        points, commas = self._in_file & _POINT, self._in_file & _COMMA
        if not commas and (points or (self._point and unsure == {"point?"})):
            return "."
        if commas and not points and not (self._point and "point?" in unsure):
            return ","
        raise Doubt(unsure, f"could be a fraction or thousands. {fix}")


def _family(counts: Counter[str]) -> str | None:
    """The family of at least half of the values."""
    total = sum(count for shape, count in counts.items() if shape != "missing")
    sizes = {name: sum(counts[shape] for shape in members) for name, members in FAMILIES.items()}
    best = max(sizes, key=sizes.__getitem__)
    return best if total and 2 * sizes[best] >= total else None


def _check_dates(found: set[str], as_text: str, *, formatted: bool) -> None:
    orders = found & {"day first", "month first"}
    if "short year" in found:
        raise Doubt({"short year"}, f"has a two-digit year. Set date_format, such as '%d/%m/%y', or {as_text}.")
    if formatted and orders and "spelled" in found:
        raise Doubt(
            orders, "does not fit the table's date_format, as others in the column do. Correct one or the other."
        )
    if len(orders) > 1:
        raise Doubt({"month first"}, "has its month first, and others in the column have the day first. Correct them.")
    if "either first" in found and not orders:
        raise Doubt(
            {"either first"}, "could have its day or its month first. Set date_format: '%d/%m/%Y' or '%m/%d/%Y'."
        )
