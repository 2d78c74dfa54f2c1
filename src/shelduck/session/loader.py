"""Loads a project's definitions, and tells when they must be loaded again."""

from pathlib import Path

from shelduck.config import Config, load
from shelduck.config.loading import Watch


class Loader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._watch: Watch | None = None

    def changed(self) -> bool:
        return self._watch is None or self._watch.changed()

    def load(self) -> Config:
        watch = Watch(self._root)
        config = load(self._root)
        self._watch = watch
        return config
