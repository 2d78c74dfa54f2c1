"""Engines run in worker processes. `pool` is the server's side; `process` and `sessions` are a worker's."""
