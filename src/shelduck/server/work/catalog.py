"""What a role can ask about."""

from typing import Literal

import msgspec

from shelduck.errors import ShelduckError
from shelduck.server import shapes
from shelduck.session import Session
from shelduck.session.desk import Desk


def catalog(session: Session) -> bytes:
    desk = session.desk
    model = desk.model
    return msgspec.json.encode(
        shapes.Catalog(
            desk.rights.role,
            session.today(),
            [_table(desk, name) for name in desk.door.tables()],
            [shapes.Metric(n, m.description, m.synonyms, [*model.dimensions_of(n)]) for n, m in model.metrics.items()],
            [shapes.Term(name, one.description, one.synonyms) for name, one in model.dimensions.items()],
            [shapes.Verified(name, one.description, one.questions, one.sql) for name, one in desk.verified.items()],
        )
    )


def suggestions(session: Session, language: Literal["en", "zh"], limit: int) -> bytes:
    return msgspec.json.encode(session.desk.interpreter.examples(language, limit))


def completions(session: Session, prefix: str, limit: int) -> bytes:
    return msgspec.json.encode(session.desk.interpreter.completions(prefix, limit))


def _table(desk: Desk, name: str) -> shapes.Table:
    model = desk.config.semantic.tables.get(name)
    notes = model.columns if model else {}
    table = shapes.Table(name, model.description if model else "", desk.rights.governs(name), [])
    try:
        for column, kind in desk.door.columns(name).items():
            table.columns.append(shapes.Column(column, kind, notes.get(column, ""), desk.rights.masks(name, column)))
    except ShelduckError as error:
        table.problem = str(error)
    return table
