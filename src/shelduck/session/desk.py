"""What one caller can do with no model: the work that questions, the Python API and a model's tools all come to."""

import datetime as dt
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shelduck.config.verified import VerifiedQuery
from shelduck.display.values import sentence
from shelduck.engine import Door, Purpose, Result
from shelduck.errors import QueryError
from shelduck.session.answer import Answer, Source
from shelduck.session.edition import Edition, RoleView
from shelduck.sql.text import bind
from shelduck.trace import Step, Trace

if TYPE_CHECKING:
    from shelduck.language import Interpreter, Reading
    from shelduck.semantic import MetricRequest, Model
    from shelduck.session.values import DimensionValues


class Desk:
    """Everything here is as the caller's role sees it, in one edition of the project."""

    def __init__(
        self,
        edition: Edition,
        view: RoleView,
        door: Door,
        today: Callable[[], dt.date],
        token: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.edition, self.config, self.store = edition, edition.config, edition.shared.store
        self.door, self.rights, self.today = door, view.rights, today
        self._view, self._token = view, token
        self.sendable: set[str] = set()
        """What of the session's handles may be sent to a model."""

    @property
    def token(self) -> str | None:
        """The caller's bearer token, for the sources that act on their behalf."""
        return self._token()

    @cached_property
    def scope(self) -> str:
        """Differs whenever what the caller may see, or a model may be sent, does."""
        import hashlib

        model = self.config.settings.model
        sent = (model.send, model.never_send) if model else ("rows", ())
        return hashlib.sha256(repr((self.door.access.key, sent)).encode()).hexdigest()[:16]

    @property
    def model(self) -> "Model":
        return self._view.model

    @property
    def verified(self) -> Mapping[str, VerifiedQuery]:
        return self._view.verified(self.door)

    @property
    def interpreter(self) -> "Interpreter":
        return self._view.interpreter(self.door)

    @property
    def cache(self) -> dict[Any, Any]:
        """Shared by the callers who see the same data."""
        return self.edition.cache(self.door.access)

    @cached_property
    def values(self) -> "DimensionValues":
        from shelduck.session.values import DimensionValues

        return DimensionValues(self.model, self.door, self.cache)

    def request(self, metrics: object, **options: Any) -> "MetricRequest":
        from shelduck.session.requests import build_request

        return build_request(self.model, self.today(), metrics, **options)

    def run_metric(self, request: "MetricRequest", purpose: Purpose) -> Result:
        return self.door.run(self.model.compile(request).sql, purpose)

    def sql_of(self, reading: "Reading") -> str:
        from shelduck.language import MetricReading

        if isinstance(reading, MetricReading):
            return self.model.compile(reading.request).sql
        return bind(reading.query.sql, reading.arguments)

    def answer(self, question: str, reading: "Reading", trace: Trace) -> Answer:
        """Run what a question was read as."""
        from shelduck.language import MetricReading

        source = source_of(reading)
        purpose = Purpose(source, question)
        if isinstance(reading, MetricReading):
            result, names = self.run_metric(reading.request, purpose), reading.request.metrics
        else:
            result, names = self.door.run(self.sql_of(reading), purpose), (reading.query.name,)
        trace.add(Step("sql", result.provenance.told(source), result.engine_ms, result.sql, result.row_count))
        return Answer(
            question,
            source,
            sentence(reading.understood, result, reading.language),
            result,
            understood=reading.understood,
            trace=tuple(trace.steps),
            language=reading.language,
            definitions=names,
        )

    def suspends(self, reading: "Reading", error: QueryError) -> bool:
        """Told when `answer` fails. True if that suspends a verified query, so that the question can fall through."""
        from shelduck.language import VerifiedReading

        return isinstance(reading, VerifiedReading) and self.edition.verified_failed(reading.query, error)


def source_of(reading: "Reading") -> Source:
    from shelduck.language import MetricReading

    return "metric" if isinstance(reading, MetricReading) else "verified"
