"""An OpenID Connect provider on loopback: oidc-provider-mock, which is made to demand PKCE."""

import base64
import contextlib
import hashlib
import logging
import os
import threading
import time
from urllib.parse import parse_qs, urlsplit

import flask
import httpx
import jwt
import oidc_provider_mock
from werkzeug.serving import make_server

AUDIENCE = "shelduck-api"


class Provider:
    """Its sign-in page takes any name in the field `sub`. `add` gives that user claims."""

    def __init__(self, app: flask.Flask, issuer: str) -> None:
        self.issuer = issuer
        with app.test_request_context():
            app.preprocess_request()
            self.jwk = flask.g.oidc_provider_mock_storage.jwk.as_dict(is_private=True)
        self._key = jwt.PyJWK(self.jwk).key

    def settings(self) -> dict:
        """For `server.oidc`."""
        return {"issuer": self.issuer, "audience": AUDIENCE, "client_id": "shelduck-web", "client_secret": "dummy"}

    def add(self, user: str, **claims) -> None:
        httpx.put(f"{self.issuer}/users/{user}", json=claims).raise_for_status()

    def token(self, user: str, key=None, algorithm="RS256", **claims) -> str:
        """An access token, signed with the provider's key unless another is given. A claim of None is left out."""
        claims = {"iss": self.issuer, "aud": AUDIENCE, "sub": user, "exp": time.time() + 3600} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, self._key if key is None else key, algorithm, {"kid": self.jwk["kid"]})


def _demand_pkce(app: flask.Flask) -> None:
    challenges = {}

    @app.before_request
    def check():
        request = flask.request
        if request.path == "/oauth2/authorize" and request.args.get("code_challenge_method") != "S256":
            return {"error": "invalid_request"}, 400
        if request.path == "/oauth2/token":
            hashed = hashlib.sha256(request.form.get("code_verifier", "").encode()).digest()
            if challenges.pop(request.form.get("code"), None) != base64.urlsafe_b64encode(hashed).decode().rstrip("="):
                return {"error": "invalid_grant"}, 400
        return None

    @app.after_request
    def remember(response):
        for code in parse_qs(urlsplit(response.location or "").query).get("code", ()):
            challenges[code] = flask.request.args["code_challenge"]
        return response


@contextlib.contextmanager
def oidc():
    os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app = oidc_provider_mock.app(require_nonce=True)
    _demand_pkce(app)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    provider = Provider(app, f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield provider
    finally:
        server.shutdown()
        server.server_close()
