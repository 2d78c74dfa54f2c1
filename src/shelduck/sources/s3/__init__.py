"""Reads S3 for DuckDB: concurrent range requests, pinned to one version of each object, behind a cache."""
