import pytest

from tests.language.domains import CLINICS, FREIGHT, HOTELS, SUPPORT, Asker


@pytest.fixture(scope="session")
def hotels(tmp_path_factory):
    return Asker(tmp_path_factory.mktemp("hotels"), HOTELS)


@pytest.fixture(scope="session")
def support(tmp_path_factory):
    return Asker(tmp_path_factory.mktemp("support"), SUPPORT)


@pytest.fixture(scope="session")
def freight(tmp_path_factory):
    return Asker(tmp_path_factory.mktemp("freight"), FREIGHT)


@pytest.fixture(scope="session")
def clinics(tmp_path_factory):
    return Asker(tmp_path_factory.mktemp("clinics"), CLINICS)
