"""Sources that are query engines of their own."""

from shelduck.config.base import Positive, Size, Value


class RemoteEngine(Value, frozen=True, kw_only=True):
    """A reply of more than `max_rows` rows, or of more text than `max_size`, is refused."""

    max_rows: Positive = 100_000
    max_size: Size = "256MB"


class TrinoSource(RemoteEngine, frozen=True, tag_field="type", tag="trino"):
    """`token` is a JWT. `certificate` is the file of a certificate authority to trust."""

    url: str
    user: str = "shelduck"
    password: str | None = None
    token: str | None = None
    certificate: str | None = None


class AthenaSource(RemoteEngine, frozen=True, tag_field="type", tag="athena"):
    """`output` is the S3 folder for results, where the workgroup sets none."""

    region: str | None = None
    workgroup: str = "primary"
    output: str | None = None
    endpoint: str | None = None
    glue_endpoint: str | None = None


RemoteSource = TrinoSource | AthenaSource
