"""A VPC with DuckLake's PostgreSQL catalog behind RDS Proxy."""

import string

import aws_cdk as cdk
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_rds as rds
from constructs import Construct

from stack.findings import accept

_PORT = 5432
_UNSAFE_IN_URL = string.punctuation + " "


class Network(Construct):
    """The runtime leaves through one NAT gateway for other regions' buckets and the issuer's keys."""

    def __init__(self, scope: Construct, project: str, removal: cdk.RemovalPolicy) -> None:
        super().__init__(scope, "Network")
        kinds = {"public": "PUBLIC", "runtime": "PRIVATE_WITH_EGRESS", "catalog": "PRIVATE_ISOLATED"}
        subnets = [ec2.SubnetConfiguration(name=name, subnet_type=ec2.SubnetType[kind]) for name, kind in kinds.items()]
        self.vpc = ec2.Vpc(self, "Vpc", max_azs=2, nat_gateways=1, subnet_configuration=subnets)
        self.vpc.add_flow_log("Rejected", traffic_type=ec2.FlowLogTrafficType.REJECT)
        self.subnets = ec2.SubnetSelection(subnet_group_name="runtime")
        self.runtime = ec2.SecurityGroup(self, "Runtime", vpc=self.vpc, description="The Shelduck runtime")
        for name in ("S3", "DYNAMODB"):
            self.vpc.add_gateway_endpoint(name, service=getattr(ec2.GatewayVpcEndpointAwsService, name))
        for name in ("BEDROCK_RUNTIME", "SECRETS_MANAGER"):
            service = getattr(ec2.InterfaceVpcEndpointAwsService, name)
            endpoint = self.vpc.add_interface_endpoint(name, service=service, subnets=self.subnets, open=False)
            endpoint.connections.allow_from(self.runtime, ec2.Port.tcp(443))

        isolated = ec2.SubnetSelection(subnet_group_name="catalog")
        database = rds.DatabaseInstance(
            self,
            "Catalog",
            engine=rds.DatabaseInstanceEngine.postgres(version=rds.PostgresEngineVersion.VER_17),
            instance_type=ec2.InstanceType("t4g.small"),
            database_name="lake",
            vpc=self.vpc,
            vpc_subnets=isolated,
            multi_az=True,
            storage_encrypted=True,
            backup_retention=cdk.Duration.days(7),
            removal_policy=cdk.RemovalPolicy.SNAPSHOT if removal == cdk.RemovalPolicy.RETAIN else removal,
        )
        reader = rds.DatabaseSecret(
            self,
            "Reader",
            username="shelduck_reader",
            secret_name=f"{project}/catalog-reader",
            exclude_characters=_UNSAFE_IN_URL,
        )
        proxy = database.add_proxy("Proxy", secrets=[database.secret, reader], vpc=self.vpc, vpc_subnets=isolated)
        proxy.connections.allow_from(self.runtime, ec2.Port.tcp(_PORT))
        self.environment = {"SHELDUCK_CATALOG_HOST": proxy.endpoint}
        self.owner = database.secret
        accept(self, "SMG4", "Rotation needs a function in the VPC; the passwords reach only the proxy.")
        accept(self, "RDS10", "`make destroy` must work: the catalog is kept as a final snapshot instead.")
        accept(self, "RDS11", "The port is open only to the proxy's security group, so moving it hides nothing.")
