"""An open project, which follows its files."""

import datetime as dt
import os
import threading
from collections.abc import Mapping
from typing import Self

from shelduck.config import Config
from shelduck.config.loading import find_root, state_folder
from shelduck.engine import Shared
from shelduck.session.edition import Edition
from shelduck.session.loader import Loader
from shelduck.session.session import Caller, Session
from shelduck.store import open_store


class Project:
    """Thread-safe. Its sessions share warm engines and caches, but only between callers who see the same data."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.root = find_root(folder)
        state_folder(self.root)
        self._loader = Loader(self.root)
        config = self._loader.load()
        self.store = open_store(config)
        self._edition = Edition(config, Shared(config, self.store))
        self._lock = threading.Lock()

    @property
    def config(self) -> Config:
        return self.edition().config

    def edition(self) -> Edition:
        """The project as its files now stand. While they are broken, nothing is answered."""
        with self._lock:
            if self._loader.changed():
                old, config = self._edition, self._loader.load()
                if config.version != old.config.version:
                    same = config.settings == old.config.settings and config.policy_version == old.config.policy_version
                    self._edition = Edition(config, old.shared if same else Shared(config, self.store))
            return self._edition

    def session(
        self,
        role: str | None = None,
        claims: Mapping[str, object] | None = None,
        now: dt.datetime | dt.date | str | None = None,
        *,
        user: str | None = None,
        budgeted: bool = False,
    ) -> Session:
        """A conversation for one caller.

        `now` fixes the clock for relative periods; a naive one is in the project's zone. `user` is for the audit
        log, and defaults to the `sub` claim, then to the login name. `budgeted` applies the hourly limits.
        """
        claims = dict(claims or {})
        return Session(self.edition, Caller(user or _user(claims), role, claims), now, budgeted=budgeted)

    def close(self) -> None:
        self._edition.shared.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _user(claims: Mapping[str, object]) -> str:
    if claims.get("sub"):
        return str(claims["sub"])
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
