"""Parses a PIVOT that takes its columns from the data, which DuckDB's serializer declines."""

from shelduck.sql import tree
from shelduck.sql.text import Token, tokens

_ENDS = frozenset({"using", "group", "order", "limit", "offset", "union", "intersect", "except", ";"})
_QUERY = frozenset({"select", "from", "with", "values", "("})


def parse_query(db: tree.Connection, sql: str) -> tree.Node:
    """The tree of `sql`; for an open PIVOT, of the same text with IN lists added, so nothing in it goes unseen."""
    try:
        return tree.parse(db, sql)
    except tree.NotAQuery:
        found = list(tokens(sql))
        additions = [
            addition
            for at, token in enumerate(found)
            if token.word in ("pivot", "pivot_wider")
            for addition in _closings(_same_level(found, at + 1))
        ]
        if not additions:
            raise
    edges = [0, *(at for at, _ in sorted(additions))]
    pieces = [sql[start:at] + text for start, (at, text) in zip(edges, sorted(additions), strict=False)]
    return tree.parse(db, "".join(pieces) + sql[edges[-1] :])


def _same_level(found: list[Token], start: int) -> list[Token]:
    """The tokens up to the enclosing bracket; each bracketed run is one token that holds its first word."""
    level: list[Token] = []
    depth = opened = 0
    for at in range(start, len(found)):
        word = found[at].word
        if word in ("(", "[", "{"):
            opened, depth = opened if depth else at, depth + 1
        elif word in (")", "]", "}"):
            if (depth := depth - 1) < 0:
                break
            if not depth:
                level.append(Token("group", found[opened + 1].word, found[opened].start, found[at].end))
        elif not depth:
            level.append(found[at])
    return level


def _closings(level: list[Token]) -> list[tuple[int, str]]:
    """What to add, and where, so that each expression after this PIVOT's ON has a constant IN list."""
    words = [token.word for token in level]
    joins = 0
    for at, word in enumerate(words):
        if word == "join" and not {"cross", "natural", "positional"} & set(words[max(at - 3, 0) : at]):
            joins += 1
        elif word in ("on", "using") and joins:
            joins -= 1
        elif word == "on":
            break
    else:
        return []
    end = next((i for i in range(at, len(words)) if words[i] in _ENDS), len(words))
    commas = [at, *(i for i in range(at, end) if words[i] == ","), end]
    additions = []
    for before, after in zip(commas, commas[1:], strict=False):  # noqa: RUF007
        last = level[after - 1]
        if "in" not in words[before:after]:
            additions += [(last.end, " IN (NULL) ")] if after > before + 1 else []
        elif last.kind == "group" and last.text in _QUERY:
            additions += [(last.start, " (NULL, "), (last.end, ") ")]
    return additions
