"""Audit records in CloudWatch's embedded metric format."""

import sys

import msgspec

from shelduck.store.base import AuditRecord, storable

_METRICS = {
    "Statements": "Count",
    "Refusals": "Count",
    "Errors": "Count",
    "Rows": "Count",
    "EngineTime": "Milliseconds",
}
_DIRECTIVE = {
    "Namespace": "Shelduck",
    "Dimensions": [[], ["Tier"]],
    "Metrics": [{"Name": name, "Unit": unit} for name, unit in _METRICS.items()],
}


def emit(entry: AuditRecord) -> None:
    """One line on standard error. Questions, SQL and errors stay in the store, where a user's can be erased."""
    values = (1, int(entry.outcome == "refused"), int(entry.outcome == "error"), entry.rows or 0, entry.engine_ms)
    line = {
        "_aws": {"Timestamp": int(entry.at * 1000), "CloudWatchMetrics": [_DIRECTIVE]},
        "Tier": entry.tier,
        **dict(zip(_METRICS, values, strict=True)),
        **{
            name: storable(getattr(entry, name))[:256]
            for name in ("user", "role", "outcome", "policy_version", "session")
        },
    }
    sys.stderr.write(msgspec.json.encode(line).decode() + "\n")
    sys.stderr.flush()
