"""Cube's REST API, for one caller."""

import base64
import hmac
import http.client
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any

import msgspec

from shelduck.config.cube import CubeSettings
from shelduck.errors import ConfigError, QueryError, Refused, Unavailable
from shelduck.sources.secrets import resolve, scrub

Json = dict[str, Any]

_OF_THE_TOKEN = frozenset({"iss", "aud", "exp", "nbf", "iat", "jti"})
_TOKEN_SECONDS = 300
_PAUSE_SECONDS = 0.2
_MOST_BYTES = 200_000_000


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """The token goes to the configured address only."""

    def redirect_request(self, *args: Any) -> None:
        return None


class Client:
    def __init__(self, settings: CubeSettings, role: str, claims: Mapping[str, object], seconds: float) -> None:
        self._settings, self._seconds = settings, seconds
        self._context = {name: value for name, value in claims.items() if name not in _OF_THE_TOKEN} | {"role": role}

    def cubes(self) -> list[Json]:
        """Those that Cube shows this caller."""
        return self._call("meta", None, "cubes")[0]

    def load(self, query: Json, limit: int) -> list[Json]:
        """Every row. Cube cuts a result at its limit without saying so, so one that reaches it is refused."""
        rows, reply = self._call("load", {"query": query | {"limit": limit}}, "data")
        limit = min(limit, (reply.get("query") or {}).get("limit") or limit)
        if len(rows) >= limit:
            raise Refused(f"The result reaches Cube's limit of {limit:,} rows. Filter it, or group it less finely.")
        return rows

    def _call(self, path: str, body: Json | None, key: str) -> tuple[list[Json], Json]:
        deadline = time.monotonic() + self._seconds
        while (left := deadline - time.monotonic()) > 0:
            status, reply = self._send(path, body, left)
            if reply.get("error") == "Continue wait":
                time.sleep(min(_PAUSE_SECONDS, left))
            elif status == 200 and isinstance(reply.get(key), list):
                return reply[key], reply
            elif status in (401, 403):
                raise Refused("Cube refused this caller's token. Check cube.secret, and Cube's own rules.")
            elif reply.get("error"):
                raise QueryError(f"Cube failed: {scrub(str(reply['error'])[:500], self._settings)}")
            else:
                raise Unavailable(f"cube.url did not answer as Cube's REST API does (status {status}).")
        raise Refused(f"Cube took longer than the limit of {self._seconds:g} s.")

    def _send(self, path: str, body: Json | None, seconds: float) -> tuple[int, Json]:
        settings = resolve(self._settings)
        if not settings.url.startswith(("http://", "https://")):
            raise ConfigError("cube.url must look like https://HOST/cubejs-api/v1.")
        headers = {"Authorization": self._token(settings.secret), "Content-Type": "application/json"}
        data = msgspec.json.encode(body) if body else None
        request = urllib.request.Request(f"{settings.url.rstrip('/')}/{path}", data, headers)
        try:
            try:
                response = urllib.request.build_opener(_NoRedirect).open(request, timeout=seconds)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                status, content = response.status, response.read(_MOST_BYTES)
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(
                f"Cube cannot be reached: {scrub(str(getattr(error, 'reason', error)), self._settings)}."
            ) from None
        try:
            return status, msgspec.json.decode(content, type=Json)
        except msgspec.DecodeError:
            return status, {}

    def _token(self, secret: str) -> str:
        def encoded(data: bytes) -> bytes:
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        parts = {"alg": "HS256", "typ": "JWT"}, self._context | {"exp": int(time.time()) + _TOKEN_SECONDS}
        signed = b".".join(encoded(msgspec.json.encode(part, enc_hook=str)) for part in parts)
        return (signed + b"." + encoded(hmac.digest(secret.encode(), signed, "sha256"))).decode()
