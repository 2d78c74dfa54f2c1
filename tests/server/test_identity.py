import subprocess
import sys
import time

import httpx
import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa

from shelduck import ConfigError, Refused
from shelduck.cli import main
from shelduck.config import load
from shelduck.server.identity import Identity
from tests.server.serving import POLICIES, project, serve
from tests.support import write

STAFF = {"groups": ["staff"], "tenant": "zeta"}


def identity(root, **server):
    return Identity(load(project(root, server)))


def test_a_bearer_token_gets_its_role_and_keeps_its_session_when_renewed(team, provider):
    first = team.client(provider.token("bo", jti="1", **STAFF))
    assert first.ask("revenue")["rows"] == [[700]]
    first.sql("create temp table kept as from sales")
    assert team.client(provider.token("bo", jti="2", **STAFF)).sql("from kept")["row_count"] == 2
    assert "code" in team.client(provider.token("bo", groups=["staff"], tenant="acme")).sql("from kept")


def test_bad_tokens_get_nothing(team, provider):
    bad = {
        "none": None,
        "junk": "a.b.c",
        "expired": provider.token("bo", exp=time.time() - 2, **STAFF),
        "endless": provider.token("bo", exp=None, **STAFF),
        "early": provider.token("bo", nbf=time.time() + 600, **STAFF),
        "audience": provider.token("bo", aud="another", **STAFF),
        "ID token": provider.token("bo", aud="shelduck-web", **STAFF),
        "no audience": provider.token("bo", aud=None, **STAFF),
        "issuer": provider.token("bo", iss=provider.issuer + "/other", **STAFF),
        "forged": provider.token("bo", rsa.generate_private_key(65537, 2048), **STAFF),
        "unsigned": provider.token("bo", "", "none", **STAFF),
        "symmetric": provider.token("bo", provider.jwk["n"], "HS256", **STAFF),
        "nobody": provider.token(None, **STAFF),
        "a key's name": provider.token("key:ann", **STAFF),
    }
    for why, token in bad.items():
        for path in ("/api/sql", "/mcp"):
            reply = team.client(token).post(path, json={"sql": "from sales"})
            assert (why, reply.status_code, reply.json()["code"]) == (why, 401, "Unauthenticated")
            assert "oauth-protected-resource" in reply.headers["www-authenticate"]


def test_a_remembered_token_still_expires(team, provider):
    client = team.client(provider.token("bo", exp=(end := time.time() + 2), **STAFF))
    assert client.get("/api/me").is_success
    time.sleep(max(end - time.time(), 0))
    assert client.get("/api/me").status_code == 401


def test_every_api_route_needs_a_token(team):
    stranger = team.client(x_forwarded_user="root")
    for path, methods in stranger.get("/openapi.json").json()["paths"].items():
        for method in methods if path.startswith("/api/") else ():
            assert (path, stranger.request(method, path).status_code) == (path, 401)


def test_no_role_or_no_claim_gets_nothing(team, provider):
    assert team.client(provider.token("bo", groups=["admin"], role="admin")).sql("select 1")["code"] == "Refused"
    assert "needs the claim" in team.client(provider.token("bo", groups=["staff"])).sql("from sales")["message"]


def test_only_the_console_may_view_as_another(team):
    assert team.client("ann", x_shelduck_role="admin").get("/api/me").status_code == 403
    assert team.client("ann").get('/api/me?as_claims={"tenant":"zeta"}').status_code == 403
    whole = team.client("root").ask("revenue")
    viewing = team.client("root", x_shelduck_role="member", x_shelduck_claims='{"tenant": "zeta"}')
    assert (whole["rows"], viewing.ask("revenue")["rows"]) == ([[730]], [[700]])
    assert viewing.get(f"/api/results/{whole['id']}").status_code == 403


def test_a_restricted_console_role_cannot_view_as_another(tmp_path):
    roles = {"admin": {"tables": "all"}, "curator": {"console": True}}
    identity = Identity(load(write(tmp_path, {"shelduck.yaml": "", "policies.yaml": {"roles": roles}})))
    with pytest.raises(Refused):
        identity.viewing_as(identity.caller("u", "curator", {}), "admin", None)


def callback_for(browser, user, **asked):
    return httpx.post(browser.get("/auth/login", params=asked).headers["location"], data={"sub": user}).headers[
        "location"
    ]


def test_browser_sign_in(team, provider):
    provider.add("cy", **STAFF)
    browser = team.client()
    callback = callback_for(browser, "cy", next="/catalog")
    assert team.client().get(callback).status_code == 401
    reply = browser.get(callback)
    assert reply.headers["location"] == "/catalog" and "HttpOnly" in reply.headers["set-cookie"]
    me = browser.get("/api/me").json()
    assert (me["user"], me["role"], me["console"]) == ("cy", "member", False)
    assert browser.ask("revenue")["code"] == "Refused"
    browser.headers["X-CSRF-Token"] = me["csrf"]
    assert browser.ask("revenue")["rows"] == [[700]]
    assert browser.post("/auth/logout", headers={"Origin": "http://elsewhere.test"}).status_code == 403
    cookies = dict(browser.cookies)
    assert browser.post("/auth/logout").status_code == 204
    browser.cookies.update(cookies)
    assert browser.get("/api/me").status_code == 401


@pytest.mark.parametrize("to", ["//elsewhere.test", "/\\elsewhere.test", "http://elsewhere.test", "/\t/elsewhere.test"])
def test_sign_in_leads_nowhere_else(team, provider, to):
    provider.add("cy", **STAFF)
    browser = team.client()
    assert browser.get(callback_for(browser, "cy", next=to)).headers["location"] == "/"


def test_with_no_identity_the_printed_token_is_the_only_way_in(tmp_path):
    root = project(tmp_path / "p")
    assert main(["serve", "-p", str(root), "--host", "0.0.0.0"]) == 1
    with serve(root) as server:
        assert server.client(server.token).ask("revenue")["rows"] == [[730]]
        assert server.client("guess").get("/api/me").status_code == 401
        assert server.client(server.token, host="elsewhere.test").get("/api/me").status_code == 400
        browser = server.client()
        assert browser.get("/api/me?token=guess").status_code == 401
        assert browser.get(server.printed).headers["location"] == "/"
        assert browser.get("/api/me?as_role=member").json()["role"] == "member"


def test_roles_from_tenant_and_role(tmp_path):
    rules = identity(
        tmp_path,
        claims={"tenant": "custom:org"},
        role_from=["tenant", "realm.roles"],
        roles={"hq:lead": "admin", "*:reader": "member"},
    )

    def role(org, *held):
        return rules.from_claims({"sub": "u", "tenant": "hq", "custom:org": org, "realm": {"roles": held}}).role

    assert (role("hq", "reader", "lead"), role("acme", "reader", "lead")) == ("admin", "member")
    for claims in (("acme", "lead"), (None, "reader"), ("*", "lead"), ("hq:lead", "x")):
        with pytest.raises(Refused, match="no role"):
            role(*claims)


def test_a_claim_names_the_role_only_when_configured(tmp_path):
    claims = {"sub": "u", "role": "admin"}
    assert identity(tmp_path, role_from="role").from_claims(claims).role == "admin"
    root = write(project(tmp_path), {"policies.yaml": POLICIES | {"default_role": "member"}})
    assert Identity(load(root)).from_claims(claims).role == "member"
    with pytest.raises(ConfigError, match="Did you mean admin"):
        identity(tmp_path, role_from="role", roles={"x": "admn"})


def test_a_trusted_header_counts_only_from_the_proxy(tmp_path):
    trusted = {"user": "X-User", "proxies": ["10.0.0.0/8"], "claims": {"groups": "X-Groups"}}
    rules = identity(tmp_path, trusted_header=trusted, role_from="groups")
    headers = {"x-user": "di", "x-groups": "other, admin"}
    assert rules.from_headers(headers, "10.1.2.3").role == "admin"
    assert rules.from_headers(headers, "127.0.0.1") is None


def test_a_new_key_works_once_its_lines_are_pasted(tmp_path, capsys):
    arguments = ["serve", "-p", str(project(tmp_path)), "--new-key", "reports", "--role", "member"]
    assert main(arguments) == 1
    capsys.readouterr()
    assert main([*arguments, "--claim", "tenant=acme"]) == 0
    key, told = capsys.readouterr()
    assert key.strip() not in told
    caller = identity(tmp_path, **yaml.safe_load(told.partition("\n\n")[2])["server"]).from_token(key.strip())
    assert (caller.user, caller.role, caller.claims) == ("key:reports", "member", {"tenant": "acme"})


def test_identity_and_mcp_need_no_fastapi():
    code = "import sys, shelduck.server.identity, shelduck.server.oidc, shelduck.mcp.server\n"
    code += "print('fastapi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
