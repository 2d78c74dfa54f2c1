"""What semantic/*.yaml says only to a model."""

from shelduck.config.base import Value


class Domain(Value, frozen=True):
    """A named group of tables, such as sales or support."""

    tables: tuple[str, ...]
    description: str = ""
    synonyms: tuple[str, ...] = ()


class Rule(Value, frozen=True):
    """A business rule. With `tables`, it is given only along with one of them, and only to roles that see them all."""

    text: str
    tables: tuple[str, ...] = ()
