import duckdb
import pytest

from shelduck import SourceError
from shelduck.sources import extensions
from shelduck.sql.tree import scratch


def test_a_missing_extension_is_named_with_a_way_to_get_it(monkeypatch):
    """The connection reaches no file and no network, so nothing is downloaded."""
    monkeypatch.setattr(extensions, "_in_wheel", lambda name: None)
    message = f"mysql_scanner extension of DuckDB {duckdb.__version__} cannot be installed.*extension-mysql-scanner=="
    with pytest.raises(SourceError, match=message):
        extensions.load_extension(scratch(), "mysql_scanner")
