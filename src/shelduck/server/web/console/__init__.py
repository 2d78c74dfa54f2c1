"""The console: its JSON API, and pages whose forms post to it."""

import functools
from typing import Any

import msgspec
from fastapi import FastAPI

from shelduck.server.web.console import api, pages, shapes


def mount(app: FastAPI) -> None:
    app.include_router(api.router)
    app.include_router(pages.router)
    without = app.openapi

    @functools.cache
    def openapi() -> dict[str, Any]:
        document = without()
        ours = msgspec.json.schema_components(shapes.DESCRIBED, ref_template="#/components/schemas/{name}")[1]
        document["components"]["schemas"] |= ours
        return document

    app.openapi = openapi  # type: ignore[method-assign]
