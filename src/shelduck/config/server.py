"""The `server` of shelduck.yaml."""

from shelduck.config.base import Value


class ServerSettings(Value, frozen=True):
    host: str = "127.0.0.1"
