"""The demo project behind a sign-in, and the steps that a person takes in it."""

import contextlib
import shutil

import yaml
from playwright.sync_api import expect, sync_playwright

from shelduck.authoring.demo import write_demo
from shelduck.server.identity import digest
from tests.support import write

ROLES = {"ada": "admin", "ann": "analyst", "max": "manager", "sam": "support", "leaver": "analyst"}
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
expect.set_options(timeout=20_000)


def shop(root, model, provider):
    """`support` has the console and a restricted policy. Each user's name is also their API key."""
    write_demo(root)
    settings, policies = (yaml.safe_load((root / name).read_bytes()) for name in ("shelduck.yaml", "policies.yaml"))
    policies["roles"]["support"] = policies["roles"]["analyst"] | {"console": True}
    keys = {user: {"hash": digest(user), "role": role} for user, role in ROLES.items()}
    server = {"workers": 1, "oidc": provider.settings(), "role_from": "groups", "api_keys": keys}
    settings |= {"model": model.settings, "server": server | {"requests_per_minute": 100_000}}
    return write(root, {"shelduck.yaml": settings, "policies.yaml": policies})


def people(provider):
    for user, role in ROLES.items():
        provider.add(user, groups=[role], region="north", name=user.title())


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        arguments = [*FLAGS.split(), "--disable-sync"]
        with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments) as browser:
            yield browser


def sign_in(page, user):
    """From the page that asks for it, through the provider's own."""
    page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())  # that page names a CDN
    page.locator("a[href^='/auth/login']").click()
    page.locator("input[name=sub]").first.fill(user)
    page.keyboard.press("Enter")
    page.wait_for_selector(".top nav")
    page.wait_for_load_state()
    page.unroute_all()


def watch(page, faults):
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("response", lambda response: response.status == 500 and faults.append(response.url))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message))


def ask(page, question):
    """The turn, once it is answered."""
    before = page.locator(".turn[data-id]").count()
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")
    turn = page.locator(".turn[data-id]").nth(before)
    expect(turn).to_be_visible()
    return turn


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def publish(page, within=None, button="Publish"):
    with page.expect_navigation():
        press(within or page, button)
    expect(page.locator("#toast")).to_contain_text("Published as version")


def rows(turn):
    return [line.split("\t") for line in turn.locator("tbody tr").all_inner_texts()]
