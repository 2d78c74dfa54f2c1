"""The CDK app, in the environment that `make synth` makes. Synthesis fails on any finding of cdk-nag."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import missing

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".venv-cdk" / "bin"


def synthesized(settings, out):
    if not (TOOLS / "cfn-lint").exists():
        missing("the CDK is not installed: run `make synth`")
    environment = os.environ | {"DEPLOY": str(settings), "CDK_OUTDIR": str(out)}
    run = subprocess.run(
        [TOOLS / "python", ROOT / "deploy" / "app.py"], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    (template,) = out.glob("*.template.json")
    lint = subprocess.run([TOOLS / "cfn-lint", "-i", "W3005", "-t", template], capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout
    return json.loads(template.read_text())["Resources"]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return synthesized(Path(__file__).with_name("full") / "deploy.yaml", tmp_path_factory.mktemp("cdk"))


def of_type(resources, kind):
    return [resource for resource in resources.values() if resource["Type"] == f"AWS::{kind}"]


def runtime_rights(resources):
    (policy,) = (resource for name, resource in resources.items() if name.startswith("RoleDefaultPolicy"))
    statements = policy["Properties"]["PolicyDocument"]["Statement"]
    listed = ((s["Action"] if isinstance(s["Action"], list) else [s["Action"]], s["Resource"]) for s in statements)
    return [(action, json.dumps(resource)) for actions, resource in listed for action in actions]


def test_the_example_may_read_its_public_bucket(tmp_path):
    rights = runtime_rights(synthesized(ROOT / "deploy" / "deploy.yaml", tmp_path))
    assert any(action == "s3:GetObject" and "aws-public-blockchain/v1.0/btc/*" in on for action, on in rights)


def test_the_artifact_has_the_extra_that_reads_the_examples_lakes():
    if not (TOOLS / "python").exists():
        missing("the CDK is not installed: run `make synth`")
    script = "import pathlib, stack.artifact as a, stack.settings as s\n"
    script += "print(a.requirements(s.read(pathlib.Path('deploy.yaml').resolve()))[0])"
    wanted = subprocess.check_output([TOOLS / "python", "-c", script], cwd=ROOT / "deploy", text=True)
    assert "lake" in wanted.strip("]\n").rpartition("[")[2].split(",")


def test_the_role_reads_only_the_projects_sources(everything):
    rights = runtime_rights(everything)
    assert {action for action, _ in rights if action.startswith("s3:")} == {
        "s3:GetObject",
        "s3:ListBucket",
        "s3:GetBucketLocation",
    }
    assert all(action.partition(":")[2].startswith(("Get", "List")) for action, _ in rights if "s3tables" in action)
    assert not [right for right in rights if right[1] == '"*"']


def test_user_data_outlives_the_stack(everything):
    kinds = ("DynamoDB::Table", "S3::Bucket", "S3Tables::TableBucket", "RDS::DBInstance")
    assert [{r["DeletionPolicy"] for r in of_type(everything, kind)} for kind in kinds] == [{"Retain"}] * 3 + [
        {"Snapshot"}
    ]


def test_the_token_reaches_each_runtime(everything):
    runtimes = [runtime["Properties"] for runtime in of_type(everything, "BedrockAgentCore::Runtime")]
    assert [runtime["ProtocolConfiguration"] for runtime in runtimes] == ["HTTP", "MCP"]
    for runtime in runtimes:
        assert runtime["AuthorizerConfiguration"]["CustomJWTAuthorizer"]["AllowedAudience"] == ["shelduck"]
        assert runtime["RequestHeaderConfiguration"]["RequestHeaderAllowlist"] == ["Authorization"]


def test_bedrocks_endpoint_admits_the_runtime(everything):
    rules = [rule["Properties"] for rule in of_type(everything, "EC2::SecurityGroupIngress")]
    (rule,) = (rule for rule in rules if "BEDROCK" in json.dumps(rule["GroupId"]))
    assert (rule["ToPort"], "NetworkRuntime" in json.dumps(rule["SourceSecurityGroupId"])) == (443, True)


def test_the_gateway_enforces_and_holds_no_secret(everything):
    (gateway,) = of_type(everything, "BedrockAgentCore::Gateway")
    assert gateway["Properties"]["PolicyEngineConfiguration"]["Mode"] == "ENFORCE"
    assert len(of_type(everything, "BedrockAgentCore::GatewayTarget")) == 3
    (key,) = of_type(everything, "BedrockAgentCore::ApiKeyCredentialProvider")
    assert key["Properties"]["ApiKey"].startswith("{{resolve:secretsmanager:")
