import os

import pytest

from shelduck.sql.tree import DUCKDB_2
from tests.servers.seaweed import attach, seaweed
from tests.servers.slow_s3 import slow
from tests.support import plain


@pytest.fixture(scope="session")
def server():
    if DUCKDB_2:
        pytest.skip("the lake extensions are installed for DuckDB 1.5 only")
    with seaweed() as running:
        yield running


@pytest.fixture
def proxy(server):
    with slow(server.endpoint) as counting:
        yield counting


@pytest.fixture
def db(server):
    with attach(plain(), server) as connection:
        yield connection


@pytest.fixture
def name():
    """A folder, namespace or schema that no other test uses."""
    return f"n{os.urandom(4).hex()}"


@pytest.fixture
def sources(server, proxy, name):
    storage = {"endpoint": proxy.url}
    return {
        "lake": {"type": "s3", "scope": f"s3://lake/{name}", **storage},
        "s3t": {"type": "s3tables", "arn": "warehouse", "url": server.catalog, **storage},
        "glue": {"type": "glue", "catalog": "warehouse", "url": server.catalog, **storage},
        "ice": {"type": "iceberg", "warehouse": "warehouse", "url": server.catalog},
        "dl": {"type": "ducklake", "catalog": "meta.ducklake", **storage},
    }
