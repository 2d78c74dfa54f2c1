"""MCP over standard input and output, for one session."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcp.server.stdio import stdio_server

from shelduck.mcp.server import create_server
from shelduck.session import Session

_RETRY_SECONDS = 0.02
_CHUNK_BYTES = 65_536


class OneSession:
    """A `Runner`. Calls take turns on one thread, so the server still answers pings, and a cancelled call stops."""

    def __init__(self, session: Session) -> None:
        self._session, self._thread = session, ThreadPoolExecutor(1)

    async def __call__(self, request: object, function: Callable[..., Any], /, *arguments: Any) -> Any:
        job = self._thread.submit(function, self._session, *arguments)
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if not job.cancel():
                self._stop(job.done)
            raise

    def _stop(self, done: Callable[[], bool]) -> None:
        """One interrupt can fall between two statements."""
        if not done():
            self._session.interrupt()
            asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._stop, done)


class _Output:
    """The library's own streams go through a thread for each read, write and flush, which triples a small call."""

    def __init__(self) -> None:
        self._file = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever else is printed goes to standard error

    async def write(self, text: str) -> None:
        self._file.write(text.encode())

    async def flush(self) -> None:
        self._file.flush()


async def _input() -> AsyncIterator[str]:
    """The loop itself reads a pipe, which saves each call a thread's waking. It cannot watch a file, or on Windows."""
    loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(sys.maxsize)

    def read_ready() -> None:
        if chunk := os.read(0, _CHUNK_BYTES):
            lines.feed_data(chunk)
        else:
            loop.remove_reader(0)
            lines.feed_eof()

    def read_all() -> None:
        while chunk := os.read(0, _CHUNK_BYTES):
            loop.call_soon_threadsafe(lines.feed_data, chunk)
        loop.call_soon_threadsafe(lines.feed_eof)

    try:
        loop.add_reader(0, read_ready)
    except (PermissionError, NotImplementedError):
        threading.Thread(target=read_all, daemon=True).start()
    async for line in lines:
        yield line.decode(errors="replace")


def serve(session: Session) -> None:
    """Until the client closes standard input."""

    async def run() -> None:
        server = create_server(OneSession(session))
        async with stdio_server(_input(), _Output()) as (reading, writing):  # type: ignore[arg-type]
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
