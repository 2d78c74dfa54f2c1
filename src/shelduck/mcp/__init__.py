"""Shelduck as an MCP server: the tools that the agent has, `ask`, and the role's data map."""
