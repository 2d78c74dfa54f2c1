"""Byte ranges kept on disk between runs: private, bounded and checksummed."""

import atexit
import contextlib
import os
import threading
import zlib
from collections import deque
from pathlib import Path

_DELAY_SECONDS = 5.0
_WAITING_BYTES = 256_000_000


class DiskCache:
    """`FOLDER/KEY/START-END` holds a checksum and the bytes. It is written a moment after the statement's reads."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder, capacity
        self._waiting: deque[tuple[str, int, memoryview]] = deque()
        self._waiting_bytes = 0
        self._used: int | None = None
        self._timer: threading.Timer | None = None
        self._lock, self._writing = threading.Lock(), threading.Lock()

    def ranges(self, key: str) -> list[tuple[int, int]]:
        try:
            names = [name.partition("-") for name in os.listdir(self._folder / key)]
        except OSError:
            return []
        return sorted((int(start), int(end)) for start, _, end in names if start.isdecimal() and end.isdecimal())

    def get(self, key: str, start: int, end: int) -> memoryview | None:
        """None for an entry that is gone or damaged."""
        path = self._folder / key / f"{start}-{end}"
        with contextlib.suppress(OSError):
            saved = memoryview(path.read_bytes())
            if len(saved) == 4 + end - start and saved[:4] == _checksum(key, start, saved[4:]):
                os.utime(path)
                return saved[4:]
            path.unlink()
        return None

    def put(self, key: str, start: int, data: memoryview) -> None:
        with self._lock:
            if self._waiting_bytes + len(data) > min(_WAITING_BYTES, self._capacity):
                return
            self._waiting.append((key, start, data))
            self._waiting_bytes += len(data)
            if not self._timer:
                self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.flush)

    def flush(self) -> None:
        with self._writing:
            with self._lock:
                waiting, self._waiting, self._waiting_bytes = self._waiting, deque(), 0
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                    atexit.unregister(self.flush)
            with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
                if waiting:
                    self._folder.mkdir(mode=0o700, exist_ok=True)
                    self._make_room(sum(4 + len(data) for _, _, data in waiting))
                while waiting:
                    self._write(*waiting.popleft())

    def _write(self, key: str, start: int, data: memoryview) -> None:
        (self._folder / key).mkdir(mode=0o700, exist_ok=True)
        path = self._folder / key / f"{start}-{start + len(data)}"
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines([_checksum(key, start, data), data])

    def _make_room(self, more: int) -> None:
        """Least recently used first out. The folder, which other processes share, is counted when it seems full."""
        if self._used is None or self._used + more > self._capacity:
            files = sorted((stat.st_mtime, stat.st_size, p) for p in self._folder.glob("*/*") for stat in [p.stat()])
            self._used = sum(size for _, size, _ in files)
            for _, size, path in files if self._used + more > self._capacity else ():
                if self._used + more <= self._capacity * 0.8:
                    break
                path.unlink(missing_ok=True)
                self._used -= size
                with contextlib.suppress(OSError):
                    path.parent.rmdir()
        self._used += more


def _checksum(key: str, start: int, data: memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(f"{key}/{start}".encode())).to_bytes(4)
