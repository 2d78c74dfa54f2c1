"""A worker's open sessions, with their caps, idle expiry and budgets."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shelduck.config.server import ServerSettings
from shelduck.config.settings import Limits
from shelduck.engine import Budget, Door
from shelduck.server.errors import RateLimited
from shelduck.server.identity import digest
from shelduck.server.workers.shelf import Shelf
from shelduck.server.workers.wire import Call
from shelduck.session import Project, Session

_REST_SECONDS, _REST_CALLS = 30, 50
"""A session hands its engine back when idle this long, and after this many calls, so that a worn one is replaced."""
_HOUR = 3600


class Visit(NamedTuple):
    """What a call has to itself while it runs.

    `access` is a digest of the role, the policy and the claims that it uses. `notes` last as long as the session, and
    `emit` reaches the call's listener.
    """

    session: Session
    access: str
    project: Project
    shelf: Shelf
    notes: dict[str, Any]
    emit: Callable[[object], None]


class _Slot:
    def __init__(self) -> None:
        self.session: Session | None = None
        self.door: Door | None = None
        """As the last call left it, until its engine has been freed."""
        self.notes: dict[str, Any] = {}
        self.turn = threading.Lock()
        self.calls = 0
        """Those running or waiting."""
        self.served = 0
        self.used = time.monotonic()
        self.has_temps = False

    def close(self) -> None:
        if self.session:
            self.session.close()


class _User:
    """Outlives its sessions by an hour, so that a new session brings no new budget."""

    def __init__(self) -> None:
        self.slots: dict[tuple[str, str, str], _Slot] = {}
        self.used = time.monotonic()
        self._budgets: dict[Limits, Budget] = {}

    def budget(self, limits: Limits) -> Budget:
        return self._budgets.get(limits) or self._budgets.setdefault(limits, Budget(limits))

    def free_lane(self, role: str, claims: str) -> str:
        """For a call in no conversation: the first of the sessions "", "(1)", "(2)"... that no call is in."""
        busy = {name for (*who, name), slot in self.slots.items() if slot.calls and who == [role, claims]}
        lanes = (f"({number})" if number else "" for number in itertools.count())
        return next(lane for lane in lanes if lane not in busy)


class Sessions:
    def __init__(self, project: Project, settings: ServerSettings, workers: int) -> None:
        self.count = 0
        self._project, self._settings = project, settings
        self._cap = math.ceil(settings.sessions / workers)
        self._users: dict[str, _User] = {}
        self._shelf = Shelf(settings.idle_seconds)
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def visit(self, call: Call, emit: Callable[[object], None]) -> Iterator[Visit]:
        """Calls in one session take turns."""
        with self._lock:
            user = self._users.get(call.user) or self._users.setdefault(call.user, _User())
            slot = self._slot(user, call)
            slot.calls += 1
        try:
            with slot.turn:
                budget = user.budget(self._project.config.settings.limits)
                session = slot.session or self._project.session(call.role, call.claims, user=call.user, budgeted=budget)
                slot.session, desk = session, session.desk
                desk.door.budget = budget
                session.token = call.token
                try:
                    yield Visit(
                        session, digest(repr(desk.door.access.key)), self._project, self._shelf, slot.notes, emit
                    )
                finally:
                    slot.door, slot.has_temps = desk.door, bool(desk.door.temps())
                    slot.served += 1
                    if slot.served % _REST_CALLS == 0:
                        desk.door.rest()
        finally:
            with self._lock:
                slot.calls -= 1
                slot.used = user.used = time.monotonic()

    def sweep(self) -> None:
        """Close idle sessions, and before that free their engines."""
        now = time.monotonic()
        self._shelf.sweep()
        with self._lock:
            for name, user in list(self._users.items()):
                for key, slot in list(user.slots.items()):
                    idle = 0 if slot.calls else now - slot.used
                    if idle > self._settings.idle_seconds:
                        self._drop(user, key)
                    elif idle > _REST_SECONDS and slot.door:
                        slot.door.rest()
                        slot.door = None
                if not user.slots and now - user.used > _HOUR:
                    del self._users[name]

    def forget(self, name: str) -> None:
        self._shelf.forget(name)
        with self._lock:
            if not (user := self._users.get(name)):
                return
            slots, user.slots = user.slots, {}
            self.count -= len(slots)
        for slot in slots.values():  # closing waits for a running statement to stop
            threading.Thread(target=slot.close, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            for user in self._users.values():
                for key in list(user.slots):
                    self._drop(user, key)

    def _slot(self, user: _User, call: Call) -> _Slot:
        who = call.role, repr(call.claims)
        name = user.free_lane(*who) if call.conversation is None else call.conversation
        if (key := (*who, name)) not in user.slots:
            self._make_room(user)
            user.slots[key] = _Slot()
            self.count += 1
        return user.slots[key]

    def _make_room(self, user: _User) -> None:
        """Close the longest idle session. One with temp tables goes last, and never for another user's sake."""
        if len(user.slots) >= self._settings.sessions_per_caller:
            owners = [user]
        elif self.count >= self._cap:
            owners = list(self._users.values())
        else:
            return
        idle = [
            ((slot.has_temps, slot.used), owner, key)
            for owner in owners
            for key, slot in owner.slots.items()
            if not slot.calls and (owner is user or not slot.has_temps)
        ]
        if not idle:
            raise RateLimited("No more sessions can be opened now. Try again shortly.")
        self._drop(*min(idle, key=lambda entry: entry[0])[1:])

    def _drop(self, user: _User, key: tuple[str, str, str]) -> None:
        user.slots.pop(key).close()
        self.count -= 1
