"""The findings of cdk-nag that are accepted, each with its reason."""

import re
from typing import Any

import aws_cdk as cdk
from aws_cdk import aws_iam as iam
from constructs import IConstruct

_WILDCARDS = {
    r"Action::s3:(GetBucket|GetObject|List)\*|:s3:::cdk-.*/\*": "The Gateway reads its schemas from CDK's bucket.",
    r":s3:::.*\*": "The objects under one source's own prefix cannot be listed in advance.",
    r"/table/\*|:glue:.*:table/.*/\*": "The tables of one source's own bucket or database.",
    r":foundation-model/[^*]+": "One model, in whichever region its inference profile routes to.",
    r":logs:.*\*": "AgentCore names the runtime's log groups and streams.",
    r"/workload-identity/.*\*|:secret:bedrock-agentcore-identity!\*": "AgentCore Identity names these itself.",
    r":function:[^*]+:\*": "The versions of one target's function.",
    r"Resource::\*": "Log retention and lakeformation:GetDataAccess take no resource.",
}
_BASIC_EXECUTION = "Policy::arn:<AWS::Partition>:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"


def accept(scope: IConstruct, rule: str, reason: str) -> None:
    cdk.Validations.of(scope).acknowledge(cdk.Acknowledgment(id=f"AwsSolutions::AwsSolutions-{rule}", reason=reason))


def accept_known_wildcards(stack: cdk.Stack) -> None:
    """cdk-nag wants each wildcard accepted by its own text. One of a kind that is not listed above still fails."""
    for node in stack.node.find_all():
        if isinstance(node, iam.CfnRole) and "/LogRetention" in node.node.path:
            accept(node, f"IAM4[{_BASIC_EXECUTION}]", "CDK's function that sets log retention writes only its own log.")
        if isinstance(node, iam.CfnPolicy):
            for statement in stack.resolve(node.policy_document)["Statement"]:
                for key in ("Action", "Resource"):
                    values = statement[key] if isinstance(statement[key], list) else [statement[key]]
                    for finding in (f"{key}::{_flat(value)}" for value in values):
                        reasons = [why for kind, why in _WILDCARDS.items() if re.search(f"({kind})$", finding)]
                        if reasons and "*" in finding:
                            accept(node, f"IAM5[{finding}]", reasons[0])


def _flat(value: Any) -> str:
    if isinstance(value, str):
        return value
    if "Fn::Join" in value:
        return value["Fn::Join"][0].join(map(_flat, value["Fn::Join"][1]))
    if "Fn::Sub" in value:
        return value["Fn::Sub"].replace("${", "<").replace("}", ">")
    return f"<{value.get('Ref') or '.'.join(value.get('Fn::GetAtt', ()))}>"
