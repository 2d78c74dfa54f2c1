"""The console: its JSON API, and pages whose forms post to it."""

import functools
from typing import Any

import msgspec
from fastapi import FastAPI

from shelduck.server.web.console import api, pages, shapes, sources


def mount(app: FastAPI) -> None:
    for router in (api.router, pages.router, sources.router):
        app.include_router(router)
    without = app.openapi

    @functools.cache
    def openapi() -> dict[str, Any]:
        document = without()
        kinds = (*shapes.DESCRIBED, *sources.DESCRIBED)
        ours = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")[1]
        document["components"]["schemas"] |= ours
        return document

    app.openapi = openapi  # type: ignore[method-assign]
