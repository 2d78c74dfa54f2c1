"""The `model` of shelduck.yaml."""

from shelduck.config.base import Value


class ModelSettings(Value, frozen=True):
    provider: str
