"""The `store` of shelduck.yaml."""

from typing import Literal

from shelduck.config.base import Value


class StoreSettings(Value, frozen=True):
    """Each `type` is opened by the module of that name in `shelduck.store`."""

    type: Literal["sqlite", "postgres", "dynamodb"] = "sqlite"
    path: str | None = None
    url: str | None = None
    table: str | None = None
    region: str | None = None
    endpoint: str | None = None
    cloudwatch: bool = False
    """Also write each audit record, without its text, to standard error as CloudWatch embedded metrics."""
