"""The HTTP server, put together."""

import contextlib
import functools
import os
from collections.abc import AsyncIterator, Mapping

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from shelduck import __version__
from shelduck.config.base import size_in_bytes
from shelduck.errors import ShelduckError
from shelduck.server import signin, web
from shelduck.server.api import about, asking, described, results
from shelduck.server.api.mcp import McpEndpoint
from shelduck.server.guard import Guard, error_response
from shelduck.server.service import Service


def create_app(
    folder: str | os.PathLike[str] = ".",
    *,
    host: str | None = None,
    role: str | None = None,
    claims: Mapping[str, object] | None = None,
) -> FastAPI:
    """An ASGI app whose workers live as long as its lifespan. `host` is the address that it will listen on.

    `app.state.service` is its `Service`. With no identity configured, the credential is `app.state.service.token`,
    whose holder starts in `role` with `claims`.
    """
    service = Service(folder, host, role, claims)
    body_size = size_in_bytes(service.config.settings.limits.request_size)
    mcp = McpEndpoint(service, body_size)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with service.running(), mcp.running():
            yield

    app = FastAPI(
        title="Shelduck",
        version=__version__,
        description="Governed answers about your data. Every error is JSON with a stable `code`.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((ShelduckError, HTTPException, RequestValidationError), error_response),
    )
    app.state.service = service
    app.openapi = functools.cache(lambda: described.openapi(app, web.console.DESCRIBED))  # type: ignore[method-assign]
    for router in (asking.router, results.router, about.router, signin.router):
        app.include_router(router)
    app.add_route("/mcp", mcp, ["POST"], include_in_schema=False)  # type: ignore[arg-type]
    web.mount(app)
    if service.token:
        app.add_middleware(signin.TokenInUrl)
    app.add_middleware(Guard, service)
    return app
