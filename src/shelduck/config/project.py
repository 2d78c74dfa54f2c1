"""A whole project, checked and compiled."""

import msgspec

from shelduck.config.policies import Policies
from shelduck.config.semantic import Reference, Semantics
from shelduck.config.settings import Settings
from shelduck.config.verified import VerifiedQuery
from shelduck.sql.fragment import Fragment


class Config(msgspec.Struct, frozen=True):
    root: str
    settings: Settings
    policies: Policies
    semantic: Semantics
    verified: dict[str, VerifiedQuery]
    fragments: dict[str, Fragment] = {}
    """Each piece of SQL in the definitions, by its text."""
    policy_version: str = ""
    version: str = ""

    def references(self, table: str) -> list[Reference]:
        """The many-to-one joins that start at `table`."""
        model = self.semantic.tables.get(table)
        return model.links(table) if model else []
