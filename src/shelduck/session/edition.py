"""The project at one moment, and what each role sees of it."""

import datetime as dt
from collections import OrderedDict
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

from shelduck.config import Config
from shelduck.config.verified import VerifiedQuery
from shelduck.engine import Door, Shared
from shelduck.errors import ShelduckError, Unanswered
from shelduck.policy import Access, Rights
from shelduck.session.answer import Answer
from shelduck.sql.text import bind, fold

if TYPE_CHECKING:
    from shelduck.language import Interpreter
    from shelduck.semantic import Model

_KEPT_CALLERS = 256


class RoleView:
    """A role's metrics, verified queries and vocabulary, each built on first use."""

    def __init__(self, rights: Rights) -> None:
        self.rights = rights
        self._verified: dict[str, VerifiedQuery] | None = None
        self._interpreter: Interpreter | None = None

    @cached_property
    def model(self) -> "Model":
        from shelduck.semantic import Model

        return Model(self.rights)

    def verified(self, door: Door) -> dict[str, VerifiedQuery]:
        if self._verified is None:
            every = self.rights.config.verified
            restricted = self.rights.restricted
            self._verified = {n: q for n, q in every.items() if self._can_use(q, door)} if restricted else every
        return self._verified

    def interpreter(self, door: Door) -> "Interpreter":
        from shelduck.language import Interpreter

        self._interpreter = self._interpreter or Interpreter(self.model, self.verified(door))
        return self._interpreter

    def _can_use(self, query: VerifiedQuery, door: Door) -> bool:
        fragment = self.rights.config.fragments[query.sql]
        tables = [door.table_named(name) for name in fragment.tables]
        slots = [kind.dimension for kind in query.parameters.values() if not isinstance(kind, str)]
        if None in tables or any(name not in self.model.dimensions for name in slots):
            return False
        denied = {fold(column) for table in tables if table for column in self.rights.tables[table].deny}
        if denied.isdisjoint(fragment.mentions):
            return True
        try:  # the name may be an alias, or another table's column
            door.bind(bind(query.sql, sample_arguments(query)))
        except ShelduckError:
            return False
        return True


def sample_arguments(query: VerifiedQuery) -> dict[str, object]:
    """A value of the right type for each of a verified query's `$names`, to bind it without a question."""
    samples: dict[object, object] = {"integer": 1, "number": 1, "string": None}
    day = dt.date(2000, 1, 1)
    kinds = {name: kind if isinstance(kind, str) else "string" for name, kind in query.parameters.items()}
    return {name: samples.get(kinds.get(name), day) for name in query.bound_names}


class Edition:
    def __init__(self, config: Config, shared: Shared) -> None:
        self.config, self.shared = config, shared
        self._roles: dict[str, RoleView] = {}
        self._caches: OrderedDict[object, dict[Any, Any]] = OrderedDict()
        self._lock = Lock()

    def role(self, name: str | None) -> RoleView:
        if name in self._roles:
            return self._roles[name]
        rights = Rights(self.config, name)
        return self._roles.setdefault(rights.role, RoleView(rights))

    def verified_failed(self, query: VerifiedQuery, error: ShelduckError) -> bool:
        """Told when a verified query fails. True if it is now suspended, so that the question can fall through."""
        return False

    def asked(self, user: str, role: str, question: str, outcome: Answer | Unanswered, ms: float) -> None:
        """Told of every question that was answered or not understood."""

    def cache(self, access: Access) -> dict[Any, Any]:
        """A place for what is learnt of the data, shared only by callers who see the same data."""
        with self._lock:
            self._caches[access.key] = found = self._caches.pop(access.key, {})
            if len(self._caches) > _KEPT_CALLERS:
                self._caches.popitem(last=False)
            return found
