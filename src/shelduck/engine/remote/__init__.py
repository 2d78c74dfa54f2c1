"""Runs a statement on Trino or Athena. Imported only when one goes there.

The translation starts from DuckDB's own parse, the one that the gate read, and asks DuckDB for every type and constant.
It is an allow-list: each rule is checked against a real Trino, and what has no rule is not sent.
"""
