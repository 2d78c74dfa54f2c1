"""deploy.yaml."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from shelduck import ConfigError
from shelduck.config import Config
from shelduck.config.base import Value
from shelduck.config.files import ProjectFiles
from shelduck.config.loading import find_root, stamps
from shelduck.config.reader import Document

Name = Annotated[
    str, msgspec.Meta(pattern=r"^[a-z][a-z0-9]{2,23}$", description="3 to 24 lower-case letters and digits")
]


class TableBucket(Value, frozen=True):
    namespace: str


class OAuth(Value, frozen=True):
    """`secret` names a Secrets Manager secret that holds the client secret."""

    discovery_url: str
    client_id: str
    secret: str
    scopes: tuple[str, ...] = ()


class Target(Value, frozen=True):
    """A Lambda function with a file of tool schemas, an OpenAPI file, or an MCP server's URL."""

    type: Literal["lambda", "openapi", "mcp"]
    arn: str | None = None
    schema: str | None = None
    url: str | None = None
    api_key_secret: str | None = None
    api_key_header: str = "X-API-Key"
    oauth: OAuth | None = None


class Gateway(Value, frozen=True):
    """`source` is the project's mcp source whose url is `${SHELDUCK_GATEWAY_URL}`."""

    source: str
    targets: dict[str, Target]


class Options(Value, frozen=True):
    name: Name
    project: str
    protocols: tuple[Literal["http", "mcp"], ...] = ("http",)
    environment: dict[str, str] = {}
    table_bucket: TableBucket | None = None
    lake_bucket: bool = False
    postgres_catalog: bool = False
    gateway: Gateway | None = None
    alarm_email: str | None = None
    destroy_data: bool = False


class Deployment(NamedTuple):
    options: Options
    folder: Path
    """What paths in the options are relative to."""
    config: Config


def read(file: Path) -> Deployment:
    options = Document.open(file.parent, file.name).read(Options)
    root = find_root(file.parent / options.project)
    config = ProjectFiles(root, [stamp[0] for stamp in stamps(root)]).compile()
    trusting = config.settings.agentcore.trust_user_id_header or config.settings.agentcore.trust_payload_identity
    if config.settings.server.oidc and trusting:
        raise ConfigError("With server.oidc the runtime admits tokens, not IAM callers. Remove the agentcore section.")
    for name, target in options.gateway.targets.items() if options.gateway else ():
        needed = {"lambda": ("arn", "schema"), "openapi": ("schema",), "mcp": ("url",)}[target.type]
        if not all(getattr(target, key) for key in needed) or not re.fullmatch(r"[0-9a-zA-Z-]+", name):
            raise ConfigError(f"The target {name} needs {' and '.join(needed)}, and a name of letters, digits and -.")
        if target.type == "openapi" and not (target.api_key_secret or target.oauth):
            raise ConfigError(f"The target {name} needs api_key_secret or oauth.")
    return Deployment(options, file.parent, config)
