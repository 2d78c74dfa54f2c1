"""Sorts a caller's text into the few kinds of statement that exist here, and parses the query inside it."""

import re
from typing import Literal, NamedTuple

from shelduck.errors import Refused
from shelduck.sql import tree
from shelduck.sql.pivot import parse_query
from shelduck.sql.text import Token, fold, quote, tokens, trim

Kind = Literal["query", "explain", "table", "view", "drop"]

_ONLY = "Only a query, DESCRIBE, SUMMARIZE, SHOW, EXPLAIN, and CREATE or DROP of a TEMP TABLE or VIEW are allowed."


class Statement(NamedTuple):
    """Only `query` is the caller's text. Whatever runs is built from it and from the other fields."""

    kind: Kind
    query: str
    root: tree.Node
    open_pivot: bool = False
    name: str = ""
    columns: tuple[str, ...] = ()
    option: Literal["", "replace", "if", "analyze"] = ""
    """OR REPLACE; IF EXISTS or IF NOT EXISTS; ANALYZE."""

    @property
    def embeddable(self) -> str:
        """The query in a form that can follow AS."""
        shows = self.root.get("from_table", {}).get("type") == "SHOW_REF"
        return f"FROM ({trim(self.query)}\n)" if shows else self.query

    def creation(self) -> str:
        columns = f" ({', '.join(map(quote, self.columns))})" if self.columns else ""
        return f"CREATE OR REPLACE TEMP {self.kind.upper()} {quote(self.name)}{columns} AS {self.embeddable}"


class _Words:
    def __init__(self, sql: str) -> None:
        self.sql, self._tokens = sql, tokens(sql)
        self.next = self._read()

    def _read(self) -> Token:
        return next(self._tokens, Token("end", "", len(self.sql), len(self.sql)))

    def take(self, *words: str) -> str:
        if (word := self.next.word) not in words:
            return ""
        self.next = self._read()
        return word

    def need(self, *words: str) -> str:
        if not (word := self.take(*words)):
            raise Refused(_ONLY)
        return word

    def temp_name(self) -> str:
        parts = [self.name()]
        while self.take("."):
            parts.append(self.name())
        if [*map(fold, parts[:-1])] not in ([], ["temp"], ["temp", "main"]):
            raise Refused(_ONLY)
        return parts[-1]

    def name(self) -> str:
        if (token := self.next).kind not in ("word", "name"):
            raise Refused(_ONLY)
        self.next = self._read()
        return token.identifier


def read_statement(db: tree.Connection, sql: str) -> Statement:
    tree.check_text(sql)
    words = _Words(sql)
    statement = Statement("query", sql, {})
    if words.take("drop"):
        words.need("table", "view")
        option: Literal["", "if"] = "if" if words.take("if") and words.need("exists") else ""
        name = words.temp_name()
        words.take("cascade", "restrict")
        words.take(";")
        if words.next.kind != "end":
            raise Refused(_ONLY)
        return Statement("drop", "", {}, name=name, option=option)
    if words.take("explain"):
        if bracketed := re.compile(r"(?i)\(\s*analy[sz]e\s*\)").match(sql, words.next.start):
            words = _Words(sql := sql[bracketed.end() :])
        analyze = bracketed or words.take("analyze", "analyse")
        statement = Statement("explain", "", {}, option="analyze" if analyze else "")
    elif words.take("create"):
        statement = _creation(words)
    query = statement.query or sql[words.next.start :]
    try:
        try:
            return statement._replace(query=query, root=tree.parse(db, query))
        except tree.NotAQuery:
            return statement._replace(query=query, root=parse_query(db, query), open_pivot=True)
    except tree.NotAQuery:
        raise Refused(_ONLY) from None


def _creation(words: _Words) -> Statement:
    replace = words.take("or") and words.need("replace")
    words.need("temp", "temporary")
    kind: Kind = "view" if words.need("table", "view") == "view" else "table"
    lenient = words.take("if") and words.need("not") and words.need("exists")
    name, columns = words.temp_name(), []
    if words.take("("):
        columns.append(words.name())
        while words.take(","):
            columns.append(words.name())
        if not words.take(")"):
            raise Refused("A temp table is made from a query: CREATE TEMP TABLE name AS SELECT ...")
    words.need("as")
    return Statement(kind, "", {}, False, name, tuple(columns), "replace" if replace else "if" if lenient else "")
