"""The store in SQL that SQLite and PostgreSQL both speak."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from shelduck.errors import SourceError
from shelduck.store.base import AuditFilter, AuditRecord, Document, Store, conflict

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE shelduck_audit (id {serial}, at DOUBLE PRECISION NOT NULL, "user" TEXT NOT NULL,
           role TEXT NOT NULL, policy_version TEXT NOT NULL, tier TEXT NOT NULL, outcome TEXT NOT NULL,
           sql TEXT NOT NULL, question TEXT NOT NULL, rows BIGINT, engine_ms DOUBLE PRECISION NOT NULL,
           error TEXT NOT NULL, session TEXT NOT NULL)""",
        """CREATE TABLE shelduck_documents (kind TEXT NOT NULL, key TEXT {bytewise} NOT NULL, body TEXT NOT NULL,
           version BIGINT NOT NULL, owner TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL, PRIMARY KEY (kind, key))""",
    ),
)
"""The statements that lead to each format version, from 1. A released entry never changes."""

_FIELDS = AuditRecord.__struct_fields__
_AUDIT = ", ".join(f'"{field}"' for field in _FIELDS)
_RECORD = f"INSERT INTO shelduck_audit ({_AUDIT}) VALUES ({', '.join('?' * len(_FIELDS))})"
_DOCUMENTS = "SELECT kind, key, body, version, owner, updated FROM shelduck_documents WHERE kind = ?"
_INSERT = "INSERT INTO shelduck_documents AS d VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (kind, key) DO"
_BUMP = "version = d.version + 1, updated = excluded.updated RETURNING"
_PAGE = 1000


def pending_migrations(version: int, **dialect: str) -> list[str]:
    if version > len(MIGRATIONS):
        raise SourceError(f"The store has format {version}, from a later Shelduck than this one. Upgrade Shelduck.")
    return [statement.format(**dialect) for step in MIGRATIONS[version:] for statement in step]


class RelationalStore(Store):
    @abstractmethod
    def _run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Run and commit one statement with `?` parameters, and return its rows."""

    def _record(self, entry: AuditRecord) -> None:
        self._run(_RECORD, msgspec.structs.astuple(entry))

    def audit(self, where: AuditFilter | None = None, limit: int | None = None) -> Iterator[AuditRecord]:
        where = where or AuditFilter()
        text = where.text and "%" + where.text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        tests = {f'"{field}" = ?': getattr(where, field) for field in ("user", "role", "tier", "outcome")}
        tests |= {"at >= ?": where.since, "at < ?": where.until}
        tests |= {"lower(sql || ' ' || question) LIKE lower(?) ESCAPE '!'": text}
        tests = {test: value for test, value in tests.items() if value is not None}
        sql = f"SELECT id, {_AUDIT} FROM shelduck_audit WHERE {' AND '.join([*tests, 'id < ?'])} ORDER BY id DESC"
        below, left = 2**62, 2**62 if limit is None else limit
        while left > 0 and (rows := self._run(f"{sql} LIMIT ?", [*tests.values(), below, min(left, _PAGE)])):
            yield from (AuditRecord(**dict(zip(_FIELDS, row[1:], strict=True))) for row in rows)
            below, left = rows[-1][0], left - len(rows)

    def get(self, kind: str, key: str) -> Document | None:
        rows = self._run(f"{_DOCUMENTS} AND key = ?", (kind, key))
        return Document(*rows[0]) if rows else None

    def put(self, kind: str, key: str, body: str, *, owner: str = "", expect: int | None = None) -> int:
        if expect:
            rows = self._run(
                "UPDATE shelduck_documents SET body = ?, owner = ?, updated = ?, version = version + 1"
                " WHERE kind = ? AND key = ? AND version = ? RETURNING version",
                (body, owner, time.time(), kind, key, expect),
            )
        else:
            replace = f"UPDATE SET body = excluded.body, owner = excluded.owner, {_BUMP}"
            action = replace if expect is None else "NOTHING RETURNING"
            rows = self._run(f"{_INSERT} {action} version", (kind, key, body, owner, time.time()))
        if not rows:
            raise conflict(key)
        return int(rows[0][0])

    def delete(self, kind: str, key: str) -> None:
        self._run("DELETE FROM shelduck_documents WHERE kind = ? AND key = ?", (kind, key))

    def documents(self, kind: str, prefix: str = "") -> Iterator[Document]:
        start, test = prefix, ">="
        while rows := self._run(
            f"{_DOCUMENTS} AND key {test} ? AND key < ? ORDER BY key LIMIT {_PAGE}",
            (kind, start, prefix + "\U0010ffff"),
        ):
            yield from (Document(*row) for row in rows)
            if len(rows) < _PAGE:
                return
            start, test = rows[-1][1], ">"

    def add(self, kind: str, key: str, amount: int) -> int:
        total = "CAST(CAST(d.body AS BIGINT) + CAST(excluded.body AS BIGINT) AS TEXT)"
        sql = f"{_INSERT} UPDATE SET body = {total}, {_BUMP} body"
        return int(self._run(sql, (kind, key, str(amount), "", time.time()))[0][0])

    def erase(self, user: str) -> int:
        if not user:
            return 0
        records = self._run('DELETE FROM shelduck_audit WHERE "user" = ? RETURNING 1', (user,))
        return len(records) + len(self._run("DELETE FROM shelduck_documents WHERE owner = ? RETURNING 1", (user,)))

    def expire(self, before: float, kind: str | None = None) -> int:
        if kind is None:
            return len(self._run("DELETE FROM shelduck_audit WHERE at < ? RETURNING 1", (before,)))
        sql = "DELETE FROM shelduck_documents WHERE kind = ? AND updated < ? RETURNING 1"
        return len(self._run(sql, (kind, before)))
