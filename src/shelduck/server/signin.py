"""Browser sign-in: OIDC's code flow with PKCE, or the token in the printed URL where no identity is configured."""

import asyncio
import base64
import secrets
from urllib.parse import quote, urlencode

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from shelduck.server import logins
from shelduck.server.context import cookie_name, service_of
from shelduck.server.errors import NotFound, Unauthenticated
from shelduck.server.identity import digest
from shelduck.server.oidc import Provider

_FLOW_SECONDS = 600

router = APIRouter(include_in_schema=False)


class _Flow(msgspec.Struct, array_like=True):
    """One sign-in on its way. It lies in the browser's own cookie, so the server keeps nothing for a stranger."""

    state: str
    nonce: str
    verifier: str
    next: str


@router.get("/auth/login")
async def login(request: Request, next: str = "/") -> Response:
    if service_of(request).token:
        raise Unauthenticated("Open the address with ?token=... that `shelduck serve` printed when it started.")
    flow = _Flow(secrets.token_urlsafe(32), secrets.token_urlsafe(32), secrets.token_urlsafe(48), next[:1000])
    start = _provider(request).authorization_url
    url = await asyncio.to_thread(start, _callback(request), state=flow.state, nonce=flow.nonce, verifier=flow.verifier)
    response = RedirectResponse(url, 303)
    _set(request, response, "-flow", base64.urlsafe_b64encode(msgspec.json.encode(flow)).decode(), _FLOW_SECONDS)
    return response


@router.get("/auth/callback")
async def callback(request: Request, state: str = "", code: str = "") -> Response:
    provider = _provider(request)
    try:
        flow = msgspec.json.decode(
            base64.urlsafe_b64decode(request.cookies[f"{cookie_name(request)}-flow"]), type=_Flow
        )
    except (KeyError, ValueError, msgspec.DecodeError):
        flow = None
    if not flow or not logins.same(state, flow.state):
        raise Unauthenticated("This sign-in was not started in this browser, or took too long. Sign in again.")
    if not code:
        raise Unauthenticated("The identity provider did not sign you in.")
    claims = await asyncio.to_thread(
        provider.redeem, code, _callback(request), nonce=flow.nonce, verifier=flow.verifier
    )
    user = service_of(request).identity().from_claims(claims).user
    response = await _signed_in(request, user, logins.Login(provider.settings.issuer, claims), flow.next)
    _set(request, response, "-flow", "", 0)
    return response


@router.post("/auth/logout", status_code=204)
async def logout(request: Request) -> Response:
    response = Response(status_code=204)
    if cookie := request.cookies.get(cookie_name(request)):
        await asyncio.to_thread(logins.sign_out, service_of(request).store, cookie)
        _set(request, response, "", "", 0)
    return response


@router.get("/.well-known/oauth-protected-resource/mcp")
@router.get("/.well-known/oauth-protected-resource")
async def protected_resource(request: Request) -> dict[str, object]:
    """Tells an MCP client where to get a token."""
    if not (oidc := service_of(request).identity().settings.oidc):
        raise NotFound("No identity provider is configured.")
    resource = public_url(request) + ("/mcp" if request.url.path.endswith("/mcp") else "")
    return {"resource": resource, "authorization_servers": [oidc.issuer], "bearer_methods_supported": ["header"]}


class TokenInUrl:
    """Trades `?token=` for a cookie, and sends the browser on to the same address without it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["method"] == "GET" and b"token=" in scope["query_string"]:
            request = Request(scope)
            service = service_of(request)
            if service.token and logins.same(request.query_params.get("token", ""), service.token):
                rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
                to = quote(scope["path"]) + (f"?{rest}" if rest else "")
                app = await _signed_in(
                    request, service.local_caller().user, logins.Login(digest(service.token), {}), to
                )
        await app(scope, receive, send)


def public_url(request: Request) -> str:
    return (service_of(request).settings.url or str(request.base_url)).rstrip("/")


async def _signed_in(request: Request, user: str, login: logins.Login, to: str) -> Response:
    service = service_of(request)
    cookie = await asyncio.to_thread(logins.sign_in, service.store, user, login)
    on_this_site = to.startswith("/") and not to.startswith("//") and "\\" not in to and to.isprintable()
    response = RedirectResponse(to if on_this_site else "/", 303)
    _set(request, response, "", cookie, int(service.config.settings.server.sign_in_hours * 3600))
    return response


def _set(request: Request, response: Response, suffix: str, value: str, seconds: int) -> None:
    secure = public_url(request).startswith("https:")
    response.set_cookie(cookie_name(request) + suffix, value, seconds, secure=secure, httponly=True, samesite="lax")


def _callback(request: Request) -> str:
    return f"{public_url(request)}/auth/callback"


def _provider(request: Request) -> Provider:
    provider = service_of(request).identity().provider
    if not provider or not provider.settings.client_id:
        raise NotFound("Browser sign-in needs server.oidc.client_id in shelduck.yaml.")
    return provider
