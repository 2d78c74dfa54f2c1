import pytest

from tests.servers import trino as servers


@pytest.fixture(scope="session")
def trino():
    with servers.trino() as server:
        yield server
