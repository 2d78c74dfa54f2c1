"""What the runtime's role may do: read the project's own sources, call its model, and nothing else."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from aws_cdk import Aws
from aws_cdk import aws_iam as iam

from shelduck import ConfigError
from shelduck.config import Config
from shelduck.config.base import VARIABLE, one_or_many, substituted
from shelduck.config.server import OidcSettings

T = TypeVar("T")

_SECRET = re.compile(r"\$\{secretsmanager:([^#}]+)")
_S3_TABLES = "GetTableBucket ListNamespaces GetNamespace ListTables GetTable GetTableMetadataLocation GetTableData"
_GLUE = "GetCatalog GetDatabase GetDatabases GetTable GetTables GetPartition GetPartitions"
_ATHENA = "StartQueryExecution GetQueryExecution GetQueryResults StopQueryExecution GetTableMetadata"


def filled(settings: T, environment: Mapping[str, str]) -> T:
    """Settings with each `${NAME}` as the runtime will see it."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in environment:
            raise ConfigError(f"The project uses ${{{match[1]}}}. Give it under environment in deploy.yaml.")
        return environment[match[1]]

    return substituted(settings, VARIABLE, value)


def jwt_rules(oidc: OidcSettings) -> dict[str, Any]:
    allowed = "allowed_clients" if oidc.audience_claim == "client_id" else "allowed_audience"
    if not oidc.audience:
        raise ConfigError("server.oidc needs an audience, or the runtime would admit any of the issuer's tokens.")
    discovery = f"{oidc.issuer.rstrip('/')}/.well-known/openid-configuration"
    return {"discovery_url": discovery, allowed: list(one_or_many(oidc.audience))}


def statements(config: Config, environment: Mapping[str, str]) -> Iterator[iam.PolicyStatement]:
    settings = config.settings
    for name, written in settings.sources.items():
        source, kind = filled(written, environment), written.__struct_config__.tag
        locations = (location for table in settings.tables.values() for location in table.locations.values())
        schemas = {place.table.split(".")[-2] for place in locations if (place.table or "").startswith(f"{name}.")}
        schemas |= set(one_or_many(getattr(source, "mount", None)))
        # A public bucket too: a signed request to another account needs an allow on both sides.
        for key in ("scope", "catalog", "data") if kind in ("s3", "ducklake") else ():
            yield from _bucket(getattr(source, key, None) or "", is_file=key == "catalog")
        if kind == "s3tables":
            yield _allow("s3tables", _S3_TABLES, source.arn, f"{source.arn}/table/*")
        if kind in ("glue", "athena"):
            yield from _glue(source.catalog.partition(":")[2] if kind == "glue" else "", schemas)
        if kind == "athena":
            catalogs = (_arn("athena", f"workgroup/{source.workgroup}"), _arn("athena", "datacatalog/AwsDataCatalog"))
            yield _allow("athena", _ATHENA, *catalogs)
            yield from _bucket(source.output or "", "GetObject PutObject AbortMultipartUpload")
    for secret in sorted(set(_SECRET.findall(msgspec.json.encode(settings).decode()))):
        whole = filled(secret, environment)
        yield _allow(
            "secretsmanager",
            "GetSecretValue",
            whole if whole.startswith("arn:") else _arn("secretsmanager", f"secret:{whole}-??????"),
        )
    if (model := settings.model) and model.provider == "bedrock":
        for name in filter(None, filled((model.name, model.planner), environment)):
            base = re.sub(r"^(us|eu|apac|global|jp|au|us-gov)\.", "", name)  # a profile routes to several regions
            profile = [_arn("bedrock", f"inference-profile/{name}", model.region)] if base != name else []
            models = (
                [name]
                if name.startswith("arn:")
                else [f"arn:{Aws.PARTITION}:bedrock:*::foundation-model/{base}", *profile]
            )
            yield _allow("bedrock", "InvokeModel InvokeModelWithResponseStream", *models)
    if roles := [filled(role.iam_role, environment) for role in config.policies.roles.values() if role.iam_role]:
        yield _allow("sts", "AssumeRole TagSession", *roles)


def platform(name: str, code: str) -> Iterator[iam.PolicyStatement]:
    """What AgentCore itself does as the role: fetch the code, write logs, and vouch for the caller."""
    yield _allow("s3", "GetObject", code)
    groups = _arn("logs", f"log-group:/aws/bedrock-agentcore/runtimes/{name}_*")
    yield _allow("logs", "CreateLogGroup CreateLogStream DescribeLogStreams PutLogEvents", groups)
    yield _allow("logs", "DescribeLogGroups", _arn("logs", "log-group:*"))
    directory = _arn("bedrock-agentcore", "workload-identity-directory/default")
    tokens = "GetWorkloadAccessToken GetWorkloadAccessTokenForJWT GetWorkloadAccessTokenForUserId"
    yield _allow("bedrock-agentcore", tokens, directory, f"{directory}/workload-identity/{name}_*")


def _allow(service: str, actions: str, *resources: str, **conditions: object) -> iam.PolicyStatement:
    names = [f"{service}:{action}" for action in actions.split()]
    return iam.PolicyStatement(actions=names, resources=list(resources), conditions=conditions or None)


def _arn(service: str, resource: str, region: str | None = None) -> str:
    return f"arn:{Aws.PARTITION}:{service}:{region or Aws.REGION}:{Aws.ACCOUNT_ID}:{resource}"


def _bucket(url: str, actions: str = "GetObject", *, is_file: bool = False) -> Iterator[iam.PolicyStatement]:
    if url.startswith("s3://"):
        bucket, _, path = url.removeprefix("s3://").rstrip("/").partition("/")
        arn, keys = f"arn:{Aws.PARTITION}:s3:::{bucket}", f"{path}*" if is_file or not path else f"{path}/*"
        yield _allow("s3", actions, f"{arn}/{keys}")
        yield _allow("s3", "ListBucket", arn, StringLike={"s3:prefix": [keys]})
        yield _allow("s3", "GetBucketLocation", arn)


def _glue(catalog: str, schemas: set[str]) -> Iterator[iam.PolicyStatement]:
    """`catalog` is empty for the account's own, or a federated one such as s3tablescatalog/BUCKET."""
    under = f"{catalog}/" if catalog else ""
    catalogs = ["catalog", *(f"catalog/{part}" for part in {catalog.partition("/")[0], catalog} if part)]
    own = [name for schema in sorted(schemas) for name in (f"database/{under}{schema}", f"table/{under}{schema}/*")]
    yield _allow("glue", _GLUE, *(_arn("glue", name) for name in [*sorted(catalogs), *own]))
    yield _allow("lakeformation", "GetDataAccess", "*")
