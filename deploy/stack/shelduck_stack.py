"""The whole deployment."""

from pathlib import Path

import aws_cdk as cdk
from aws_cdk import aws_bedrockagentcore as agentcore
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_logs as logs
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_s3_assets as assets
from aws_cdk import aws_sns as sns

from stack import access
from stack.artifact import PYTHON
from stack.data import Data
from stack.findings import accept, accept_known_wildcards
from stack.gateway import Gateway
from stack.network import Network
from stack.settings import Deployment

_STORE_ACTIONS = "GetItem PutItem UpdateItem DeleteItem Query Scan DescribeTable"


class ShelduckStack(cdk.Stack):
    def __init__(self, app: cdk.App, deployment: Deployment, code: Path) -> None:
        options, config = deployment.options, deployment.config
        super().__init__(app, options.name, description="Shelduck on Amazon Bedrock AgentCore")
        removal = cdk.RemovalPolicy.DESTROY if options.destroy_data else cdk.RemovalPolicy.RETAIN
        service = iam.ServicePrincipal(
            "bedrock-agentcore.amazonaws.com", conditions={"StringEquals": {"aws:SourceAccount": cdk.Aws.ACCOUNT_ID}}
        )
        role = iam.Role(self, "Role", assumed_by=service, description="Reads the project's sources")

        data = Data(self, options, removal)
        data.store.grant(role, *(f"dynamodb:{action}" for action in _STORE_ACTIONS.split()))
        made = dict(data.environment)
        network = Network(self, options.name, removal) if options.postgres_catalog else None
        if network:
            made |= network.environment
            cdk.CfnOutput(self, "CatalogOwnerSecret", value=network.owner.secret_arn)
        oidc = access.filled(config.settings.server.oidc, options.environment)
        if options.gateway:
            made["SHELDUCK_GATEWAY_URL"] = Gateway(self, deployment, role, oidc).gateway.gateway_url
        environment = options.environment | made
        for statement in access.statements(config, environment):
            role.add_to_policy(statement)
        for name, value in made.items():
            cdk.CfnOutput(self, name.title().replace("_", ""), value=value, description=name)

        alarms = sns.Topic(self, "Alarms", enforce_ssl=True)
        alarms.grant_publish(iam.ServicePrincipal("cloudwatch.amazonaws.com"))
        if options.alarm_email:
            sns.Subscription(
                self, "Email", topic=alarms, protocol=sns.SubscriptionProtocol.EMAIL, endpoint=options.alarm_email
            )
        archive = assets.Asset(self, "Code", path=str(code))
        artifact = agentcore.AgentRuntimeArtifact.from_s3(
            s3.Location(bucket_name=archive.s3_bucket_name, object_key=archive.s3_object_key),
            getattr(agentcore.AgentCoreRuntime, f"PYTHON_{PYTHON.replace('.', '_')}"),
            ["main.py"],
        )
        for statement in access.platform(options.name, archive.bucket.arn_for_objects(archive.s3_object_key)):
            role.add_to_policy(statement)
        for protocol in options.protocols:
            name = protocol.title()
            runtime = agentcore.Runtime(
                self,
                f"{name}Runtime",
                runtime_name=f"{options.name}_{protocol}",
                agent_runtime_artifact=artifact,
                execution_role=role.without_policy_updates(),  # CDK would open the whole asset bucket
                protocol_configuration=getattr(agentcore.ProtocolType, protocol.upper()),
                environment_variables=environment | {"SHELDUCK_PROTOCOL": protocol, "SHELDUCK_STATE": "/tmp/shelduck"},
                authorizer_configuration=oidc
                and agentcore.RuntimeAuthorizerConfiguration.using_jwt(**access.jwt_rules(oidc)),
                # The token reaches the app, which verifies it again, only if the header is listed.
                request_header_configuration=oidc and {"allowlisted_headers": ["Authorization"]},
                network_configuration=network
                and agentcore.RuntimeNetworkConfiguration.using_vpc(
                    self, vpc=network.vpc, vpc_subnets=network.subnets, security_groups=[network.runtime]
                ),
            )
            runtime.node.add_dependency(role)
            self._observe(name, runtime, alarms)
            cdk.CfnOutput(self, f"{name}RuntimeArn", value=runtime.agent_runtime_arn)
        accept_known_wildcards(self)
        accept(alarms, "SNS2", "CloudWatch cannot publish under the AWS-managed key, and an alarm holds no data.")

    def _observe(self, name: str, runtime: agentcore.Runtime, topic: sns.Topic) -> None:
        """The service makes the log group, so it is given a retention period rather than created."""
        group = f"/aws/bedrock-agentcore/runtimes/{runtime.agent_runtime_id}-DEFAULT"
        logs.LogRetention(self, f"{name}Logs", log_group_name=group, retention=logs.RetentionDays.ONE_YEAR)
        for what, metric in {"Errors": runtime.metric_system_errors(), "Throttles": runtime.metric_throttles()}.items():
            alarm = metric.create_alarm(
                self,
                f"{name}{what}",
                threshold=5,
                evaluation_periods=1,
                treat_missing_data=cloudwatch.TreatMissingData.NOT_BREACHING,
            )
            alarm.add_alarm_action(actions.SnsAction(topic))
