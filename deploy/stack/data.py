"""What holds user data: the store, the table bucket and the DuckLake bucket. All outlive the stack unless asked."""

import aws_cdk as cdk
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_s3tables as s3tables
from constructs import Construct

from stack.settings import Options


class Data(Construct):
    def __init__(self, scope: Construct, options: Options, removal: cdk.RemovalPolicy) -> None:
        super().__init__(scope, "Data")
        self._options, self._removal = options, removal
        text = dynamodb.AttributeType.STRING
        self.store = dynamodb.Table(
            self,
            "Store",
            partition_key=dynamodb.Attribute(name="pk", type=text),
            sort_key=dynamodb.Attribute(name="sk", type=text),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            point_in_time_recovery_specification={"point_in_time_recovery_enabled": True},
            removal_policy=removal,
        )
        self.environment = {"SHELDUCK_STORE_TABLE": self.store.table_name}
        """What a project can name as `${...}`."""
        if options.table_bucket:
            self._table_bucket(options.table_bucket.namespace)
        if options.lake_bucket:
            logs = self._bucket("AccessLogs", lifecycle_rules=[s3.LifecycleRule(expiration=cdk.Duration.days(365))])
            tidy = s3.LifecycleRule(
                noncurrent_version_expiration=cdk.Duration.days(30),
                abort_incomplete_multipart_upload_after=cdk.Duration.days(7),
            )
            lake = self._bucket("Lake", versioned=True, server_access_logs_bucket=logs, lifecycle_rules=[tidy])
            self.environment["SHELDUCK_LAKE_BUCKET"] = lake.bucket_name

    def _table_bucket(self, namespace: str) -> None:
        name = f"{self._options.name}-{cdk.Aws.ACCOUNT_ID}"
        bucket = s3tables.CfnTableBucket(self, "Tables", table_bucket_name=name)
        space = s3tables.CfnNamespace(
            self, "Namespace", namespace=namespace, table_bucket_arn=bucket.attr_table_bucket_arn
        )
        for resource in (bucket, space):
            resource.apply_removal_policy(self._removal)
        self.environment["SHELDUCK_TABLE_BUCKET_ARN"] = bucket.attr_table_bucket_arn
        self.environment["SHELDUCK_GLUE_CATALOG"] = f"{cdk.Aws.ACCOUNT_ID}:s3tablescatalog/{name}"

    def _bucket(self, name: str, **properties: object) -> s3.Bucket:
        return s3.Bucket(
            self,
            name,
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            encryption=s3.BucketEncryption.S3_MANAGED,
            enforce_ssl=True,
            minimum_tls_version=1.2,
            removal_policy=self._removal,
            auto_delete_objects=self._options.destroy_data,
            **properties,
        )
