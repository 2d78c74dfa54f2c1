"""Turns a lake table's partition transforms into values that the cost gate can test."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shelduck.sources.base import Columns, Selection, Values
from shelduck.sources.listing import in_order
from shelduck.sql.text import literal, quote

UNITS = ("year", "month", "day", "hour")
Span = tuple[str | None, str | None]
"""The least and the greatest value, as text."""


class DataFile(NamedTuple):
    """`spans` lacks a key that the file was not partitioned by when it was written."""

    path: str
    size: int
    spans: Mapping[str, Span]


def is_time(kind: str) -> bool:
    return kind in ("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")


def period(start: dt.datetime, unit: str, kind: str, slack: dt.timedelta = dt.timedelta()) -> Span:
    """The year, month, day or hour that begins at `start`, in UTC, and `slack` to either side."""
    if unit in ("year", "month"):
        year, month = divmod(start.year * 12 + start.month - 1 + (12 if unit == "year" else 1), 12)
        end = start.replace(year=year, month=month + 1)
    else:
        end = start + dt.timedelta(**{f"{unit}s": 1})
    ends = (start - slack, end + slack - dt.timedelta(microseconds=1))
    first, last = (str(at.date()) if kind == "DATE" else f"{at}{'+00' * ('ZONE' in kind)}" for at in ends)
    return first, last


def select(files: Sequence[DataFile], keys: Columns, selection: Selection) -> tuple[list[DataFile], int]:
    """The files that a statement can need, and the number of their partitions."""
    ranged = {key for file in files for key, (low, high) in file.spans.items() if low != high}
    spanned = [key for key in keys if key in ranged]
    placed: dict[Values, list[DataFile]] = {}
    strays = []
    for file in files:
        if keys.keys() <= file.spans.keys():
            values = (*(file.spans[key][0] for key in keys), *(file.spans[key][1] for key in spanned))
            placed.setdefault(values, []).append(file)
        else:
            strays.append(file)
    order = in_order(placed)
    chosen = selection.choose(keys, order, spanned)
    return [*(file for at in chosen for file in placed[order[at]]), *strays], len(chosen) + bool(strays)


def narrowing(files: Sequence[DataFile], keys: Columns, selection: Selection, *, complete: bool) -> str:
    """Plain conditions, by which DuckDB skips the files that were not counted, even behind a barrier.

    Unless the table is `complete`, it has rows outside its files, so that their values prove nothing.
    """
    terms = []
    for key, kind in keys.items():
        spans = [file.spans.get(key, (None, None)) for file in files]
        if complete and spans and all(low is not None and low == high for low, high in spans):
            values = sorted({f"{literal(low)}::{kind}" for low, _ in spans})
            terms.append(f"{quote(key)} IN ({', '.join(values)})")
        elif is_time(kind):
            first, last, _ = selection.days(key, kind)
            terms += [f"{quote(key)} >= {literal(first)}::DATE::{kind}"] if first else []
            terms += [f"{quote(key)} < ({literal(last)}::DATE + 1)::{kind}"] if last else []
    return f" WHERE {' AND '.join(terms)}" if terms else ""
