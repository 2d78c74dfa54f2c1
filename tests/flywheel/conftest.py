import pytest

import shelduck
from shelduck.authoring.console import Console
from tests.flywheel.shop import DATA, make_shop
from tests.support import write


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write(tmp_path_factory.mktemp("data"), DATA)


@pytest.fixture
def root(data, tmp_path):
    return make_shop(data, tmp_path / "shop")


@pytest.fixture
def project(root):
    with shelduck.open(root) as project:
        yield project


@pytest.fixture
def console(project):
    return Console(project, "reviewer")
