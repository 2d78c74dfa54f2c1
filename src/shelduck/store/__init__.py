"""Where what happens at run time is kept: the audit log, feedback, edits and conversations."""

import importlib
from pathlib import Path

from shelduck.config import Config
from shelduck.config.base import expand
from shelduck.store.base import AuditFilter, AuditRecord, Conflict, Document, Store

__all__ = ["AuditFilter", "AuditRecord", "Conflict", "Document", "Store", "open_store"]


def open_store(config: Config) -> Store:
    settings = expand(config.settings.store)
    store: Store = importlib.import_module(f"{__name__}.{settings.type}").connect(settings, Path(config.root))
    return store
