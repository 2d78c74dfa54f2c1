"""A project's sources and tables, each made on first use."""

import contextlib
import importlib
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shelduck.config import Config
from shelduck.config.base import one_or_many
from shelduck.config.sources import Location
from shelduck.errors import ConfigError
from shelduck.sources.base import Source, Table
from shelduck.sources.files import FileTable
from shelduck.sources.formats import format_name
from shelduck.sources.local import LocalListing, reach


class Context(NamedTuple):
    """What a source is opened with. `cache` is a private folder, or None where nothing may be kept on disk."""

    config: Config
    cache: Path | None
    sources: "Sources"


class Sources:
    def __init__(self, config: Config, state: Path) -> None:
        self._config = config
        self._cache = state if config.settings.cache == "disk" else None
        self._local = Source()
        self._sources: dict[str, Source] = {}
        self._tables: dict[tuple[str, str], Table] = {}
        self._lock = threading.RLock()

    def table(self, name: str, path: str) -> Table:
        """One of a table's `locations`."""
        with self._lock:
            if (name, path) not in self._tables:
                self._tables[name, path] = self._open_table(self._config.settings.tables[name].locations[path])
            return self._tables[name, path]

    def source(self, name: str) -> Source:
        with self._lock:
            if name not in self._sources:
                self._sources[name] = self._open_source(name)
            return self._sources[name]

    def allowed(self, tables: Iterable[str]) -> list[str]:
        """The local paths that these tables can lie at."""
        paths, sources = set(), set()
        for name in tables:
            for location in self._config.settings.tables[name].locations.values():
                paths |= {reach(self._config.root, p) for p in one_or_many(location.files) if "://" not in p}
                sources |= {location.table.partition(".")[0]} if location.table else set()
        for name in sources:
            with contextlib.suppress(ConfigError):  # reported when one of its tables is read
                if not (source := self.source(name)).needs_preparing:
                    paths |= set(source.allowed())
        return sorted(paths)

    def scopes(self) -> list[str]:
        """The files, and the directories ending in /, under which a role with `raw_paths` may read."""
        return self.allowed(self._config.settings.tables)

    def holding(self, path: str) -> Source:
        """The source through which a path within `scopes` is read."""
        return self._local

    def is_data(self, path: str) -> bool:
        return format_name(path) is not None

    def close(self) -> None:
        with self._lock:
            for source in self._sources.values():
                source.close()

    def _open_source(self, name: str) -> Source:
        settings = self._config.settings.sources[name]
        kind = importlib.import_module(f"shelduck.sources.kinds.{settings.__struct_config__.tag}")
        source: Source = kind.open_source(name, settings, Context(self._config, self._cache, self))
        return source

    def _open_table(self, location: Location) -> Table:
        if location.table:
            source, _, name = location.table.partition(".")
            return self.source(source).table(name, location)
        listing = LocalListing(self._config.root, one_or_many(location.files), location.partition_keys)
        return FileTable(self._local, location, listing, self._cache)
