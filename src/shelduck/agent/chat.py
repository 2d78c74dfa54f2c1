"""One request to whichever model is configured."""

import re
from typing import Any, NamedTuple

from shelduck.config import Config
from shelduck.config.base import expand
from shelduck.config.model import ModelSettings
from shelduck.errors import ConfigError


class Message(NamedTuple):
    role: str
    content: str


class Said(NamedTuple):
    """`whole` is false if the reply ran into its limit of tokens."""

    text: str
    input_tokens: int
    output_tokens: int
    whole: bool = True
