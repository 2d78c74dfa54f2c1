"""Tells the data rows of a CSV file or a sheet from blank rows and from rows of totals."""

import math
from collections.abc import Mapping

from shelduck.sources.formats.columns import Reading, Seen
from shelduck.sql.text import literal
from shelduck.sql.tree import Connection

_TOTAL = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt|合\s*计|总\s*计|小\s*计)\s*[:：]?\s*"
_NUMBERS = ("BIGINT", "DOUBLE", "DECIMAL")
_ROUNDING = 1e-3
"""A spreadsheet saves numbers as it shows them, so a total may differ this much from the sum of the saved values."""


def first_filled(cells: Mapping[str, str]) -> str:
    """SQL for a row's first cell that is not empty."""
    filled = (f"nullif({cell}, '')" for cell in cells.values())
    return f"coalesce({', '.join(filled)})"


def row_kind(cells: Mapping[str, str]) -> str:
    """SQL that gives `row`, `blank`, or `total` for a row that is labelled so."""
    label, every = first_filled(cells), ", ".join(cells.values())
    return (
        f"CASE WHEN regexp_full_match({label}, {literal(_TOTAL)}) THEN 'total' WHEN {label} >= '0' THEN 'row'"
        f" WHEN trim(concat({every}), ' -\xa0') = '' THEN 'blank' ELSE 'row' END"
    )


def unlabelled_total(
    db: Connection, file: str, cells: Mapping[str, str], columns: Mapping[str, Reading], seen: Mapping[str, Seen]
) -> str | None:
    """A condition that holds for one file's last row, if that has only numbers and sums up the rows above it.

    `file` is SQL for its rows. They are read only if the survey, `seen`, shows a gap in every column that could hold
    a label.
    """
    rows = seen[""].counts
    numbers = [name for name, reading in columns.items() if reading.kind.startswith(_NUMBERS)]
    labels = columns.keys() - numbers
    gapped = {name for name in columns if seen[name].counts["missing"] > rows["blank"]}
    if rows["row"] < 3 or not numbers or not gapped or not labels <= gapped:
        return None

    values = {name: f"try_cast({r.value} AS DOUBLE)" if name in numbers else r.value for name, r in columns.items()}
    whole, kind = f"[{', '.join(cells.values())}]", row_kind(cells)
    data = f"FROM {file} WHERE {kind} = 'row'"
    query = f"SELECT {whole}, {', '.join(values.values())} FROM ({data} LIMIT 1 OFFSET {rows['row'] - 1})"
    written, *last = db.execute(query).fetchall()[0]
    filled = {name: value for name, value in zip(columns, last, strict=True) if value is not None}
    if not filled or len(filled) == len(columns) or not labels.isdisjoint(filled):
        return None

    is_last = f"{whole} IS NOT DISTINCT FROM {literal(written)}"
    figures = (f"[sum({values[name]}), avg({values[name]}), count(nullif({values[name]}, 0))]" for name in filled)
    count, *above = db.execute(f"SELECT count(*), {', '.join(figures)} {data} AND NOT ({is_last})").fetchall()[0]
    if count < rows["row"] - 1:  # a row above is its twin
        return None
    fewest = 3 if next(iter(columns)) in filled else 2  # a first cell may be an id: 1, 2, 3
    sums = means = 0
    for value, (total, mean, terms) in zip(filled.values(), above, strict=True):
        if terms >= fewest and total and math.isclose(value, total, rel_tol=_ROUNDING):
            sums += 1
        elif mean is not None and math.isclose(value, mean, rel_tol=10 * _ROUNDING):
            means += 1
    if not sums or sums + means <= len(filled) / 2:
        return None
    kinds = f"SELECT {kind} AS __kind, row_number() OVER () AS __n FROM {file}"
    ending = db.execute(f"SELECT arg_max(__kind, __n) FROM ({kinds}) WHERE __kind <> 'blank'").fetchall()[0][0]
    return is_last if ending == "row" else None  # above a labelled total, it is not the last
