"""Browsers that have signed in. The store keeps a hash of each cookie, so signing out or erasure ends it everywhere."""

import hmac
import secrets
import time
from typing import Any

import msgspec

from shelduck.server.identity import digest
from shelduck.store import Store

LOGINS = "login"
"""The kind of their documents."""


class Login(msgspec.Struct):
    """`vouched` is the issuer of the claims, or the hash of the local token. It must still be so when it is used."""

    vouched: str
    claims: dict[str, Any]


def sign_in(store: Store, user: str, login: Login) -> str:
    """The value for the cookie."""
    cookie = secrets.token_urlsafe(32)
    store.put(LOGINS, digest(cookie), msgspec.json.encode(login).decode(), owner=user)
    return cookie


def find(store: Store, cookie: str, hours: float) -> Login | None:
    document = store.get(LOGINS, digest(cookie))
    if not document or document.updated < time.time() - hours * 3600:
        return None
    return msgspec.json.decode(document.body, type=Login)


def sign_out(store: Store, cookie: str) -> None:
    store.delete(LOGINS, digest(cookie))


def csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(errors="replace"), b"csrf", "sha256").hexdigest()


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
