"""The cost gate: which partitions a statement reads, and whether that is within the limits."""

from collections.abc import Iterable, Sequence

import duckdb

from shelduck.config.base import size_in_bytes
from shelduck.config.settings import Settings
from shelduck.engine.pruning import NULL_PREFIX, Use, connect
from shelduck.errors import QueryError, Refused
from shelduck.sources import Columns, Scan
from shelduck.sources.base import Values
from shelduck.sql import tree
from shelduck.sql.text import fold, literal, quote
from shelduck.sql.transfer import text_list


class TooLarge(Refused):
    """A statement would read more partitions or bytes than the limits allow."""


class Need:
    """What one statement needs of one table: the `Selection` that its source is given.

    `uses` are the statement's own; None stands for a policy's lookup, which reads all and is not limited. `allowed`
    are conditions of the role's row filter, and `shown` the keys that the role can filter on.
    """

    def __init__(
        self,
        db: tree.Connection,
        settings: Settings,
        table: str,
        columns: frozenset[str] | None,
        uses: Sequence[Use] | None = None,
        allowed: Sequence[tree.Node] = (),
        shown: Iterable[str] = (),
    ) -> None:
        self.columns = columns
        self._db, self._settings, self._table = db, settings, table
        self._uses = None if uses is None else [use for use in uses if use.read]
        self._allowed, self._shown = allowed, [fold(key) for key in shown]

    def choose(self, keys: Columns, partitions: Sequence[Values]) -> Sequence[int]:
        chosen: Sequence[int] = range(len(partitions))
        if self._uses is None:
            return chosen
        if not self._uses:
            return []
        table = self._settings.tables[self._table]
        limit = table.max_partitions or self._settings.limits.partitions
        if self._allowed:
            chosen = self._matching(connect("AND", list(self._allowed)), keys, partitions, chosen)[0]
        visible, error = chosen, None
        if filtered := all(use.conditions for use in self._uses):
            condition = connect("OR", [connect("AND", use.conditions) for use in self._uses])
            chosen, error = self._matching(condition, keys, partitions, chosen)
        if table.require_filter and not filtered:
            problem = "must be filtered by partition"
        elif len(chosen) <= limit:
            return chosen
        elif error:
            raise QueryError(str(error).partition("\n\nLINE")[0])
        else:
            problem = f"would have {len(chosen):,} partitions read, and the limit is {limit:,}"
        kind = Refused if table.require_filter and not filtered else TooLarge
        raise kind(f"{self._table} {problem}.{self._advice(keys, [partitions[at] for at in visible[-limit:]])}")

    def _matching(
        self, condition: tree.Node, keys: Columns, partitions: Sequence[Values], among: Sequence[int]
    ) -> tuple[Sequence[int], Exception | None]:
        """DuckDB itself evaluates the condition, on the keys in their own types. If it fails, nothing is proved."""
        columns = [f"unnest(range({len(among)})) AS __at"]
        for at, (key, kind) in enumerate(keys.items()):
            columns.append(f"unnest({text_list([partitions[i][at] for i in among])})::{kind} AS {quote(key)}")
            columns.append(f"NULL::{kind} AS {quote(NULL_PREFIX + key)}")
        query = {"type": "SELECT_NODE", "cte_map": {"map": []}, "aggregate_handling": "STANDARD_HANDLING"}
        query |= {"from_table": {"type": "EMPTY"}}
        try:
            test = tree.unparse(self._db, query | {"select_list": [condition]}).removeprefix("SELECT ")
            rows = self._db.execute(f"SELECT __at FROM (SELECT {', '.join(columns)}) WHERE {test}").fetchall()
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            return among, error
        return sorted(among[row[0]] for row in rows), None

    def _advice(self, keys: Columns, latest: Sequence[Values]) -> str:
        terms = []
        for at, (key, kind) in enumerate(keys.items()):
            values = [value for values in latest if (value := values[at]) is not None]
            if fold(key) in self._shown and values:
                name = key if key.isidentifier() else quote(key)
                ranged = kind == "DATE" and len(keys) == 1 and len(values) > 1
                test = f"BETWEEN {literal(values[0])} AND" if ranged else "="
                terms.append(f"{name} {test} {literal(values[-1])}")
        if not terms:
            return ""
        return f" Give each use of it a condition on constants, joined by AND, such as: WHERE {' AND '.join(terms)}"


def admit(settings: Settings, scans: dict[str, Scan]) -> None:
    """Refuse a statement that would read too much. The sizes, which count hidden rows, are not told."""
    limit = settings.limits.read_size
    if sum(scan.size or 0 for scan in scans.values()) > size_in_bytes(limit):
        name = max(scans, key=lambda name: scans[name].size or 0)
        narrower = "fewer partitions or fewer columns" if scans[name].partitions else "fewer columns"
        raise TooLarge(f"This statement would read more than the limit of {limit}. Read {narrower} of {name}.")
