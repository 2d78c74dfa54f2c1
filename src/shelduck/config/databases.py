"""Sources that are databases, and servers of tools."""

from shelduck.config.base import Size, Value

Mount = str | tuple[str, ...] | None
"""The schemas, of a database or a lake catalog, whose tables are all offered."""


class Database(Value, frozen=True, kw_only=True):
    mount: Mount = None


class DuckDBSource(Database, frozen=True, tag_field="type", tag="duckdb"):
    path: str


class SQLiteSource(Database, frozen=True, tag_field="type", tag="sqlite"):
    path: str


class Server(Database, frozen=True):
    """`user` and `password` take the place of those in `url`, and need no escaping."""

    url: str
    user: str | None = None
    password: str | None = None


class PostgresSource(Server, frozen=True, tag_field="type", tag="postgres"):
    pass


class MySQLSource(Server, frozen=True, tag_field="type", tag="mysql"):
    pass


class MCPSource(Value, frozen=True, tag_field="type", tag="mcp"):
    """A remote MCP server. It is sent `token`, the caller's own token, or a SigV4 signature for `aws_region`."""

    url: str
    token: str | None = None
    forward_token: bool = False
    aws_region: str | None = None
    headers: dict[str, str] = {}
    tools: tuple[str, ...] | None = None
    """The only tools offered. By default, all but those that say that they change something."""
    reply_size: Size = "10MB"


DatabaseSource = DuckDBSource | SQLiteSource | PostgresSource | MySQLSource | MCPSource
