import contextlib
import shutil

import pytest

from tests.server.serving import serve
from tests.servers.models import scripted_model
from tests.servers.oidc import oidc
from tests.support import missing
from tests.web.shop import chromium, people, shop, sign_in, watch


@pytest.fixture(scope="package")
def model():
    with scripted_model() as scripted:
        yield scripted


@pytest.fixture(scope="package")
def server(tmp_path_factory, model):
    """One server for all. Each test leaves alone the definitions and questions of the others."""
    with oidc() as provider:
        people(provider)
        with serve(shop(tmp_path_factory.mktemp("shop"), model, provider)) as running:
            yield running


@pytest.fixture(scope="module")
def browser():
    """Not for longer: while Playwright runs, no other test can start an event loop."""
    if not shutil.which("chromium"):
        missing("chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def cookies():
    return {}


@pytest.fixture
def visit(browser, server, model, cookies):
    """A user's page. They sign in at their first visit. A script's error or a breach of the CSP fails the test."""
    faults = []
    model.script, model.requests = [], []

    def visit(user, path="/", **options):
        context = contexts.enter_context(browser.new_context(base_url=server.url, **options))
        context.add_cookies(cookies.get(user, []))
        watch(page := context.new_page(), faults)
        page.goto(path)
        if user not in cookies:
            sign_in(page, user)
            cookies[user] = context.cookies()
        return page

    with contextlib.ExitStack() as contexts:
        yield visit
    assert faults == []
