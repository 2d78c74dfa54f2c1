import shutil
from pathlib import Path

import cedarpy
import pytest

from shelduck.agentcore.cedar import gateway_policies
from shelduck.config import load

GATEWAY = "arn:aws:bedrock-agentcore:us-east-1:111122223333:gateway/g"
RUNTIME = "arn:aws:sts::111122223333:assumed-role/runtime"


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("full") / "project", tmp_path / "project"))


def allowed(project, kind, who, tags, tool, gateway=GATEWAY):
    policies = "\n".join(gateway_policies(load(project), "tools", GATEWAY, RUNTIME).values())
    request = {
        "principal": f'AgentCore::{kind}::"{who}"',
        "action": f'AgentCore::Action::"{tool}"',
        "resource": f'AgentCore::Gateway::"{gateway}"',
    }
    entity = {"uid": {"type": f"AgentCore::{kind}", "id": who}, "attrs": {}, "parents": [], "tags": tags}
    outcome = cedarpy.is_authorized(request, policies, [entity])
    assert not outcome.diagnostics.errors
    return outcome.allowed


@pytest.mark.parametrize(
    ("tags", "tools"),
    [
        ({"tenant": "hq", "role": "boss"}, ["prices___latest", "crm___export"]),
        ({"tenant": "other", "role": "staff"}, ["prices___latest"]),
        ({"tenant": "acme", "role": "boss"}, ["prices___latest"]),
        ({"tenant": "acme", "role": "guest"}, []),
        ({"role": "staff"}, []),
        ({}, []),
    ],
)
def test_a_token_gets_the_tools_of_its_role(project, tags, tools):
    assert [t for t in ("prices___latest", "crm___export") if allowed(project, "OAuthUser", "u", tags, t)] == tools
    assert not allowed(project, "OAuthUser", "u", tags, "prices___latest", gateway=GATEWAY + "2")


def test_a_claim_value_stays_text(project):
    settings = project / "shelduck.yaml"
    settings.write_text(settings.read_text().replace('"hq:boss"', """'hq:a" || true || "\\'"""))
    assert allowed(project, "OAuthUser", "u", {"tenant": "hq", "role": 'a" || true || "\\'}, "crm___export")
    assert not allowed(project, "OAuthUser", "u", {"tenant": "hq", "role": "a"}, "crm___export")


def test_with_sigv4_only_the_runtime_may_call(project):
    settings = project / "shelduck.yaml"
    settings.write_text(settings.read_text().replace("forward_token: true", "aws_region: us-east-1, tools: [a___b]"))
    assert allowed(project, "IamEntity", RUNTIME, {}, "a___b")
    assert not allowed(project, "IamEntity", RUNTIME, {}, "crm___export")
    assert not allowed(project, "IamEntity", RUNTIME + "2", {}, "a___b")
