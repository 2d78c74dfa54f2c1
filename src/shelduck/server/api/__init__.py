"""The routes of the HTTP API. Each checks its request and hands it to `shelduck.server.work` in a worker."""
