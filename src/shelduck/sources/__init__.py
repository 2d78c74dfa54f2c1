"""Where data lies."""

from shelduck.sources.base import Columns, Scan, Selection, Source, Table
from shelduck.sources.registry import Sources

__all__ = ["Columns", "Scan", "Selection", "Source", "Sources", "Table"]
