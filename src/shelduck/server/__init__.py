"""The HTTP API, identity and pages. Only `app`, `api`, `signin` and `web` need FastAPI."""
