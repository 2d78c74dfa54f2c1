"""A file, a folder or a glob on S3."""

from collections.abc import Iterable, Sequence

from shelduck.sources.formats import format_name
from shelduck.sources.listing import DATA_FILES, WILDCARD, fits, is_clutter
from shelduck.sources.s3.store import Entry, Store


class Pattern:
    """`base` is the folder that holds all that can match. A name with no wildcard and no known ending is a folder."""

    def __init__(self, url: str, *, any_ending: bool = True) -> None:
        parts = url.removeprefix("s3://").split("/")
        first = next((at for at, part in enumerate(parts) if WILDCARD.search(part)), None)
        self.exact = url if first is None and parts[1:] and parts[-1] and (any_ending or format_name(url)) else None
        if first is None:
            first = len(parts) - bool(self.exact or not parts[-1])
            parts = parts if self.exact else [*parts[:first], "**"]
        self.base = f"s3://{'/'.join(parts[:first])}/"
        self._parts = [*parts[first:], DATA_FILES] if parts[-1] == "**" else parts[first:]

    def files(self, store: Store) -> list[Entry]:
        if self.exact:
            return [entry] if (entry := store.head(self.exact)) else []
        return self.matching(store.tree(self.base) if self._parts[1:] else store.folder(self.base)[1])

    def matching(self, entries: Iterable[Entry]) -> list[Entry]:
        """An empty object is a writer's marker for a folder."""
        return [e for e in entries if e.size and _matches(e.url[len(self.base) :].split("/"), self._parts, True)]

    def enters(self, folder: str) -> bool:
        """Whether a file under this folder could match."""
        return _matches(folder[len(self.base) : -1].split("/"), self._parts, False)


def _matches(names: Sequence[str], parts: Sequence[str], whole: bool) -> bool:
    if not names or not parts:
        return not names and bool(parts) != whole
    name, part = names[0], parts[0]
    if part == "**":
        return _matches(names, parts[1:], whole) or (not is_clutter(name, part) and _matches(names[1:], parts, whole))
    return fits(name, part) and not is_clutter(name, part) and _matches(names[1:], parts[1:], whole)
