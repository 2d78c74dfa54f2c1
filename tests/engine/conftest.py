import pytest

import shelduck
from tests.engine.clinic import build


@pytest.fixture(scope="session")
def worlds(tmp_path_factory):
    """Two projects that differ only in what the nurse of ward "a" may not see."""
    return [shelduck.open(build(tmp_path_factory.mktemp("world"), world)) for world in (1, 2)]


@pytest.fixture
def nurse(worlds):
    with worlds[0].session("nurse", {"ward": "a"}) as session:
        yield session


@pytest.fixture
def chief(worlds):
    with worlds[0].session("chief") as session:
        yield session
