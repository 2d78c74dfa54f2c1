"""Sources that are object stores and lake catalogs."""

from typing import Annotated, Literal

import msgspec

from shelduck.config.base import Value
from shelduck.config.databases import Mount

_Scope = Annotated[
    str, msgspec.Meta(pattern=r"^(s3://[^/*?]|\$\{)[^*?]*$", description="s3://BUCKET or a folder in it")
]


class Storage(Value, frozen=True, kw_only=True):
    """How S3 is reached. With no keys and not `anonymous`, credentials come from the AWS credential chain."""

    region: str | None = None
    endpoint: str | None = None
    anonymous: bool = False
    profile: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None
    session_token: str | None = None


class S3Source(Storage, frozen=True, tag_field="type", tag="s3"):
    """Files under `scope`. Of several scopes that hold a file, the longest counts."""

    scope: _Scope


class Catalog(Storage, frozen=True, kw_only=True):
    mount: Mount = None


class IcebergSource(Catalog, frozen=True, tag_field="type", tag="iceberg"):
    """Any Iceberg REST catalog. `signing` is the AWS service name, for one that wants SigV4."""

    url: str
    warehouse: str = ""
    token: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    oauth_url: str | None = None
    oauth_scope: str | None = None
    signing: Literal["s3tables", "glue", "execute-api"] | None = None
    vended_credentials: bool = True


class S3TablesSource(Catalog, frozen=True, tag_field="type", tag="s3tables"):
    """An S3 table bucket."""

    arn: str
    url: str | None = None


class GlueSource(Catalog, frozen=True, tag_field="type", tag="glue"):
    """`catalog` is an account's id, or ACCOUNT:s3tablescatalog/BUCKET. The default is the caller's own account."""

    catalog: str = ":"
    url: str | None = None
    vended_credentials: bool = True


class DuckLakeSource(Catalog, frozen=True, tag_field="type", tag="ducklake"):
    """`catalog` is a file, here or on S3, or a postgresql:// URL. `data` is where a new lake keeps its files."""

    catalog: str
    data: str | None = None
    metadata_schema: str | None = None


LakeSource = S3Source | IcebergSource | S3TablesSource | GlueSource | DuckLakeSource
