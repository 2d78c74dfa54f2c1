"""A governed data agent."""
