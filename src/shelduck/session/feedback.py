"""Thumbs up and down on answers."""

import datetime as dt
import hashlib
import time
from collections.abc import Iterator

import msgspec

from shelduck.errors import QueryError, Refused
from shelduck.sql.text import fold, tokens
from shelduck.store import Store

FEEDBACK = "feedback"
"""The kind of its documents in the store."""
CORRECTION_CHARACTERS = 10_000


class Feedback(msgspec.Struct, frozen=True, kw_only=True):
    """One user's vote on one answer. `day` is what "today" meant to the question; `at` is Unix time."""

    id: str
    question: str
    source: str
    sql: str
    user: str
    role: str
    day: dt.date
    up: bool
    correction: str
    at: float


def give_feedback(
    store: Store,
    *,
    question: str,
    source: str,
    sql: str,
    user: str,
    role: str,
    day: dt.date,
    up: bool,
    correction: str | None = "",
) -> Feedback:
    """Keep a vote, durably. It replaces the user's earlier vote on the same question and SQL.

    Take `question`, `source` and `sql` from the answer that was given, never from the voter. `sql` is empty where
    there was no table, and `source` is "unanswered" where there was no answer.
    """
    correction = (correction or "").strip()
    if len(correction) > CORRECTION_CHARACTERS:
        raise Refused(f"The correction is longer than the limit of {CORRECTION_CHARACTERS:,} characters.")
    vote = Feedback(
        id=_vote_id(question, sql, user),
        question=question.strip(),
        source=source,
        sql=sql,
        user=user,
        role=role,
        day=day,
        up=up,
        correction=correction,
        at=time.time(),
    )
    try:
        body = msgspec.json.encode(vote).decode()
    except UnicodeEncodeError:
        raise QueryError("The feedback is not valid Unicode.") from None
    store.put(FEEDBACK, vote.id, body, owner=user)
    return vote


def own_feedback(store: Store, question: str, sql: str, user: str) -> Feedback | None:
    """The user's vote on this answer, if they gave one."""
    document = store.get(FEEDBACK, _vote_id(question, sql, user))
    return msgspec.json.decode(document.body, type=Feedback) if document else None


def all_feedback(store: Store) -> Iterator[Feedback]:
    return (msgspec.json.decode(document.body, type=Feedback) for document in store.documents(FEEDBACK))


def question_key(question: str) -> str:
    """Equal for questions that differ only in case, spacing and their last mark."""
    return " ".join(question.casefold().split()).rstrip("?？.。!！ ")


def sql_key(sql: str) -> str:
    """Equal for statements that differ only in layout, comments and the case of their words."""
    return " ".join(fold(token.text) if token.kind == "word" else token.text for token in tokens(sql)).rstrip("; ")


def digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def _vote_id(question: str, sql: str, user: str) -> str:
    return digest(question_key(question), sql_key(sql), user)
