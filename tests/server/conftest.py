import pytest

from tests.server.serving import keys, project, serve
from tests.servers.oidc import oidc


@pytest.fixture(scope="package")
def provider():
    with oidc() as running:
        yield running


@pytest.fixture(scope="package")
def team(tmp_path_factory, provider):
    """A server with API keys and OIDC, which no test changes."""
    settings = {
        "api_keys": keys(ann="acme", amy="acme", zed="zeta", root=None, leaver="acme", fuzzer="acme"),
        "oidc": provider.settings(),
        "role_from": "groups",
        "roles": {"owners": "admin", "staff": "member"},
        "requests_per_minute": 100_000,
    }
    root = project(tmp_path_factory.mktemp("team"), settings, limits={"hourly_statements": 100_000})
    with serve(root) as server:
        yield server
