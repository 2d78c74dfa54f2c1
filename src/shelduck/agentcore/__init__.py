"""Shelduck on Amazon Bedrock AgentCore: the Runtime's two protocols, Gateway policies, and a check of a deployment."""
