"""Definitions from and for other tools. What cannot be carried over exactly is listed with its reason."""

from shelduck.authoring.exchange.importing import Imported, propose_import
from shelduck.authoring.exchange.ossie_export import to_ossie

__all__ = ["Imported", "propose_import", "to_ossie"]
