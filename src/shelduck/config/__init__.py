"""The project's files as typed, immutable values."""

from shelduck.config.loading import load
from shelduck.config.project import Config

__all__ = ["Config", "load"]
