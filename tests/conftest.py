import os

import pytest

os.environ.update(
    AWS_ACCESS_KEY_ID="testkey",
    AWS_SECRET_ACCESS_KEY="testsecret",
    AWS_REGION="us-east-1",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    HF_HUB_DISABLE_TELEMETRY="1",
)
for name in ("SHELDUCK_STATE", "AWS_PROFILE", "AWS_SESSION_TOKEN"):
    os.environ.pop(name, None)
pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
def postgres():
    """One server for the whole run: make a database or schema of your own in it."""
    from tests.servers.postgres import postgres

    with postgres() as server:
        yield server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each area runs in one worker, so that its servers start once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0].split("/")[1]))
