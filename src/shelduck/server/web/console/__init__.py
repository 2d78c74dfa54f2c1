"""The console: its JSON API, and pages whose forms post to it."""

from shelduck.server.web.console import api, pages, shapes, sources

ROUTERS = (api.router, pages.router, sources.router)
DESCRIBED = (*shapes.DESCRIBED, *sources.DESCRIBED)
