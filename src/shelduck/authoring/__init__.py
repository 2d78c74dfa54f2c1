"""Making and checking a project: demo, init, import, check and review."""
