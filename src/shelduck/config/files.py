"""Turns a project's YAML files into a `Config`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shelduck.config.base import Fault, Place
from shelduck.config.checks import compiled
from shelduck.config.policies import OPEN, Policies
from shelduck.config.project import Config
from shelduck.config.reader import Document
from shelduck.config.semantic import Semantics
from shelduck.config.settings import Settings
from shelduck.config.verified import VerifiedQuery
from shelduck.errors import ConfigError

_CONNECTIONS = frozenset({"sources", "model", "server", "store"})


class ProjectFiles:
    """The files as read, which remember where each definition stands."""

    def __init__(self, root: Path, names: Sequence[str]) -> None:
        self._origins: dict[Place, tuple[Document, Place]] = {}
        main = Document.open(root, "shelduck.yaml", deferred=_CONNECTIONS)
        self._origins["settings",] = main, ()
        settings, policies = main.read(Settings), OPEN
        self.environment = main.environment
        sections: dict[str, dict[str, Any]] = {section: {} for section in (*Semantics.__struct_fields__, "verified")}
        for name in names:
            if name.startswith("policies."):
                document = Document.open(root, name)
                self._claim(("policies",), document, ())
                policies = document.read(Policies)
            elif name.startswith("semantic/"):
                document = Document.open(root, name)
                part = document.read(Semantics)
                for section in Semantics.__struct_fields__:
                    for key, value in getattr(part, section).items():
                        self._claim((section, key), document, (section, key))
                        sections[section][key] = value
            elif name.startswith("verified/"):
                document = Document.open(root, name)
                for at, query in enumerate(document.read(list[VerifiedQuery])):
                    self._claim(("verified", query.name), document, (at,))
                    sections["verified"][query.name] = query
        verified = sections.pop("verified")
        self._unchecked = Config(str(root), settings, policies, Semantics(**sections), verified)

    def compile(self) -> Config:
        try:
            return compiled(self._unchecked)
        except Fault as fault:
            raise ConfigError(f"{self.where(fault.place)}: {fault}") from None

    def where(self, place: Place) -> str:
        """`file:line` of a place such as `("metrics", "revenue")` or `("policies", "roles", "analyst")`."""
        for depth in (1, 2):
            if origin := self._origins.get(place[:depth]):
                return f"{origin[0].name}:{origin[0].line((*origin[1], *place[depth:]))}"
        return ".".join(map(str, place))

    def _claim(self, key: Place, document: Document, place: Place) -> None:
        if key in self._origins:
            raise ConfigError(f"{document.name}:{document.line(place)}: {key[-1]} is already in {self.where(key)}.")
        self._origins[key] = document, place
