"""The server's worker processes, under one memory cap."""

import asyncio
import contextlib
import itertools
import logging
import os
import pickle
import sys
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import psutil

from shelduck.config.base import size_in_bytes
from shelduck.config.server import ServerSettings
from shelduck.errors import Unavailable
from shelduck.server.errors import WorkerLost
from shelduck.server.workers.wire import HEADER, TICK_SECONDS, Call, Kind, frame
from shelduck.sql.tree import OFFLINE

Listener = Callable[[Any], None]

_START_SECONDS = 60
_READY_TRIES = 60
_CAUSES = {"crash": "stopped unexpectedly", "memory": "used too much memory", "stuck": "stopped responding"}
_log = logging.getLogger(__name__)


class _Worker:
    """One process, from its start to its end."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self.process, self._input, self._output = process, process.stdin, process.stdout
        self.calls: dict[int, tuple[asyncio.Future[bytes], Listener | None]] = {}
        self.cause = "crash"
        self.sessions = 0
        self.ready = False
        self.silent_seconds = 0.0

    def send(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    def memory(self) -> int:
        try:
            return int(psutil.Process(self.process.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self, cause: str) -> None:
        self.cause = cause
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def listen(self) -> None:
        """Hand out replies until the process ends."""
        with contextlib.suppress(asyncio.IncompleteReadError, OSError):
            while True:
                size, number, kind = HEADER.unpack(await self._output.readexactly(HEADER.size))
                data = await self._output.readexactly(size)
                if kind == Kind.ALIVE:
                    self.sessions, self.ready, self.silent_seconds = pickle.loads(data), True, 0
                    continue
                reply, listener = self.calls.get(number, (None, None))
                if not reply or reply.done():
                    continue
                if kind == Kind.RETURNED:
                    reply.set_result(data)
                elif kind == Kind.RAISED:
                    reply.set_exception(pickle.loads(data))
                elif listener:
                    listener(pickle.loads(data))

    async def bury(self) -> None:
        self.kill(self.cause)
        message = f"Your session's engine {_CAUSES[self.cause]} and was replaced. Its temp tables are gone. Try again."
        for reply, _ in self.calls.values():
            if not reply.done():
                reply.set_exception(WorkerLost(message))
        await self.process.wait()

    async def stop(self) -> None:
        self._input.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 5)


class Pool:
    """All of one user's sessions lie in one worker, which is therefore where their budget is counted."""

    def __init__(self, root: Path, settings: ServerSettings) -> None:
        self.size = settings.workers or min(os.cpu_count() or 1, 8)
        self.memory_cap = size_in_bytes(settings.memory or _most_of_the_memory())
        self.replaced: Counter[str] = Counter()
        self._root, self._settings = root, settings
        self._workers: dict[int, _Worker] = {}
        self._present = [asyncio.Event() for _ in range(self.size)]
        self._numbers = itertools.count(1)

    @property
    def workers(self) -> list[_Worker]:
        return list(self._workers.values())

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(job) for job in (self._watch(), *map(self._keep, range(self.size)))]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def call(self, call: Call, listener: Listener | None = None) -> Any:
        """What the function returns or raises. Cancelling this stops its statement."""
        number, place = next(self._numbers), self._place(call.user)
        while not (worker := self._workers.get(place)):
            await self._present[place].wait()
        reply = asyncio.get_running_loop().create_future()
        worker.send(frame(Kind.CALL, number, call))
        worker.calls[number] = reply, listener
        try:
            return pickle.loads(await reply)
        except asyncio.CancelledError:
            worker.send(frame(Kind.CANCEL, number))
            raise
        finally:
            del worker.calls[number]

    async def ready(self) -> None:
        """Wait a little for any worker to be ready."""
        for _ in range(_READY_TRIES):
            if any(worker.ready for worker in self.workers):
                return
            await asyncio.sleep(0.05)
        raise Unavailable("No worker is ready.")

    def forget(self, user: str) -> None:
        """Drop a user's sessions and results."""
        if worker := self._workers.get(self._place(user)):
            worker.send(frame(Kind.FORGET, 0, user))

    def _place(self, user: str) -> int:
        return zlib.crc32(user.encode(errors="replace")) % self.size

    async def _keep(self, place: int) -> None:
        """Keep a process in this place."""
        while True:
            try:
                worker = await self._start()
            except OSError as error:
                _log.error("A worker cannot be started: %s", error)
                await asyncio.sleep(1)
                continue
            self._workers[place] = worker
            self._present[place].set()
            try:
                await worker.listen()
            except asyncio.CancelledError:
                await worker.stop()
                raise
            except Exception:
                _log.exception("Worker %d sent what cannot be read.", worker.process.pid)
            finally:
                del self._workers[place]
                self._present[place].clear()
                await worker.bury()
            self.replaced[worker.cause] += 1
            _log.warning("Worker %d %s, and is being replaced.", worker.process.pid, _CAUSES[worker.cause])
            await asyncio.sleep(0 if worker.ready else 1)

    async def _start(self) -> _Worker:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "shelduck.server.workers.process", str(self._root), str(self.size)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            limit=2**20,
        )
        return _Worker(process)

    async def _watch(self) -> None:
        """End a worker that has fallen silent, and the largest when together they pass the cap."""
        while True:
            await asyncio.sleep(TICK_SECONDS)
            for worker in self.workers:
                worker.silent_seconds += TICK_SECONDS
                if worker.silent_seconds > (self._settings.stuck_seconds if worker.ready else _START_SECONDS):
                    worker.kill("stuck")
            used = {worker: worker.memory() for worker in self.workers if worker.cause == "crash"}
            if sum(used.values()) > self.memory_cap:
                max(used, key=used.__getitem__).kill("memory")


def _most_of_the_memory() -> str:
    """DuckDB's own default: 80% of what the machine, or the container, has."""
    import duckdb

    with duckdb.connect(config=OFFLINE) as db:
        return str(db.execute("SELECT current_setting('memory_limit')").fetchall()[0][0])
