"""Sources that are object stores and lake catalogs."""

from shelduck.config.base import Value


class S3Source(Value, frozen=True, tag_field="type", tag="s3"):
    scope: str


LakeSource = S3Source
