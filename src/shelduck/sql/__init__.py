"""SQL as text and as DuckDB's own syntax tree. Knows nothing of projects or callers."""
