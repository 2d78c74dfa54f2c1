"""The `agentcore` of shelduck.yaml."""

from shelduck.config.base import Value


class AgentCoreSettings(Value, frozen=True):
    """Both let a caller say who they are, so they are only for runtimes that admit trusted IAM callers alone."""

    trust_user_id_header: bool = False
    trust_payload_identity: bool = False
