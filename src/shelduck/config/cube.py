"""The `cube` of shelduck.yaml: a running Cube that stands in for the metric tier."""

from shelduck.config.base import Positive, Value


class CubeSettings(Value, frozen=True):
    url: str
    """Of its REST API, up to and including /v1."""
    secret: str
    """Its API secret, with which each caller's security context is signed."""
    roles: tuple[str, ...]
    """The only roles that reach it. Cube's own rules, and not their grants, decide what it shows them."""
    cubes: tuple[str, ...] | None = None
    """The only cubes and views offered."""
    time: dict[str, str] = {}
    """For a cube with several time dimensions, the one that periods mean."""
    row_limit: Positive = 50_000
