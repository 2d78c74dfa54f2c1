"""The web pages and the console."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from shelduck.errors import ShelduckError
from shelduck.server.web import console, pages
from shelduck.server.web.render import error_page


class _Static(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    """Add the pages' routes. A browser that meets an error gets a page; every other client still gets JSON."""
    for router in (pages.router, *console.ROUTERS):
        app.include_router(router)
    app.mount("/static", _Static(directory=Path(__file__).with_name("static")))
    for kind in (ShelduckError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, error_page)
