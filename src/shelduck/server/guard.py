"""What holds for every request: its host, origin and size, the reply's security headers, and its count."""

import logging
import time
from urllib.parse import urlsplit

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shelduck.config.base import size_in_bytes
from shelduck.errors import Refused, ShelduckError
from shelduck.server.context import SAFE_METHODS, service_of
from shelduck.server.errors import BadRequest, Internal, NotFound, RateLimited, TooLarge, problem_of, status_of
from shelduck.server.hosts import is_loopback
from shelduck.server.service import Service
from shelduck.server.signin import public_url

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    b"form-action 'self'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
"""A route that sets one of these itself keeps its own."""
_METHODS = (*SAFE_METHODS, "POST", "PUT", "PATCH", "DELETE")
_CLIENT_LEFT = 499
_log = logging.getLogger(__name__)


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._telemetry = app, service.telemetry
        self._public = urlsplit(service.settings.url or "")
        self._bytes = size_in_bytes(service.config.settings.limits.request_size)
        self._local = is_loopback(service.host)
        secure = self._public.scheme == "https"
        self._headers = _HEADERS | ({b"strict-transport-security": b"max-age=31536000"} if secure else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif self._telemetry.tracer:
            with self._telemetry.span(dict(Request(scope).headers)):
                await self._serve(scope, receive, send)
        else:
            await self._serve(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, size = time.perf_counter(), 0, 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._bytes:
                raise HTTPException(413)
            return message

        async def guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], message.get("headers", [])
                named = {name for name, _ in own}
                message["headers"] = [*own, *(pair for pair in self._headers.items() if pair[0] not in named)]
            await send(message)

        try:
            self._check(scope)
            await self._app(scope, limited, guarded)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:
            if status:
                raise
            await (await error_response(Request(scope), error))(scope, receive, guarded)
        finally:
            method = scope["method"] if scope["method"] in _METHODS else "OTHER"
            route = getattr(scope.get("route"), "path", "other")
            self._telemetry.served(method, route, status or _CLIENT_LEFT, time.perf_counter() - started)

    def _check(self, scope: Scope) -> None:
        """A page of another site gets nothing: not by pointing its own name at loopback, nor by posting here."""
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        try:
            address = urlsplit(f"//{host}")
            name, _ = address.hostname or "", address.port
        except ValueError:
            raise BadRequest("The Host header is not valid.") from None
        if self._local and not (is_loopback(name) or name == self._public.hostname):
            raise BadRequest("This server does not answer to that Host. Behind a proxy, set server.url.")
        origin = headers.get(b"origin", b"").decode("latin-1").lower().partition("://")
        if origin[0] and scope["method"] not in SAFE_METHODS and origin[2] not in (host, self._public.netloc or host):
            raise Refused("Requests from the pages of other sites are not accepted.")


async def error_response(request: Request, raised: Exception) -> Response:
    """Any error as JSON with a stable code."""
    error = _as_ours(request, raised)
    status, headers = status_of(error.code), {}
    if isinstance(raised, HTTPException):
        status, headers = raised.status_code, dict(raised.headers or {})
    if isinstance(error, RateLimited):
        headers["Retry-After"] = str(error.retry_seconds)
    if status == 401:
        where = f' resource_metadata="{public_url(request)}/.well-known/oauth-protected-resource/mcp"'
        headers["WWW-Authenticate"] = "Bearer" + (where if service_of(request).settings.oidc else "")
    return Response(msgspec.json.encode(problem_of(error)), status, headers, "application/json")


def _as_ours(request: Request, error: Exception) -> ShelduckError:
    if isinstance(error, ShelduckError):
        return error
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return BadRequest(f"{first['loc'][-1]} is not valid: {first['msg']}.")
    if not isinstance(error, HTTPException):
        _log.error("A request failed.", exc_info=error)
        return Internal()
    if error.status_code == 413:
        limit = service_of(request).config.settings.limits.request_size
        return TooLarge(f"The request is larger than the limit of {limit}.")
    if error.status_code == 405 and (allowed := (error.headers or {}).get("Allow")):
        return BadRequest(f"This address takes {allowed}, not {request.method}.")
    return (NotFound if error.status_code == 404 else BadRequest)(f"{str(error.detail).rstrip('.')}.")
