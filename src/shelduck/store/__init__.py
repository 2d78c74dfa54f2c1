"""Where what happens at run time is kept: the audit log, feedback, edits and conversations."""

import importlib
from pathlib import Path

from shelduck.config import Config
from shelduck.config.base import expand
from shelduck.errors import ConfigError
from shelduck.store.base import AuditFilter, AuditRecord, Conflict, Document, Store

__all__ = ["AuditFilter", "AuditRecord", "Conflict", "Document", "Store", "open_store"]

_USED_BY = {"path": "sqlite", "url": "postgres", "table": "dynamodb", "region": "dynamodb", "endpoint": "dynamodb"}


def open_store(config: Config) -> Store:
    settings = expand(config.settings.store)
    if stray := [key for key, user in _USED_BY.items() if getattr(settings, key) and settings.type != user]:
        raise ConfigError(f"store.{stray[0]} is for `type: {_USED_BY[stray[0]]}`, and the type is {settings.type}.")
    store: Store = importlib.import_module(f"{__name__}.{settings.type}").connect(settings, Path(config.root))
    if settings.cloudwatch:
        from shelduck.store.cloudwatch import emit

        store.echo = emit
    return store
