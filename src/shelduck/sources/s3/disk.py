"""Byte ranges kept on disk between runs: private, bounded and checksummed."""

import contextlib
import os
import threading
import zlib
from collections import deque
from pathlib import Path

from shelduck.delayed import Delayed

_DELAY_SECONDS = 5.0
_WAITING_BYTES = 256_000_000


class DiskCache:
    """`FOLDER/KEY/START-END` holds a checksum and the bytes. It is written a moment after the statement's reads."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder, capacity
        self._waiting: deque[tuple[str, int, memoryview]] = deque()
        self._waiting_bytes = 0
        self._used: int | None = None
        self._lock = threading.Lock()
        self._writer = Delayed(_DELAY_SECONDS, self._write_waiting)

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
        self._writer.schedule()

    def flush(self) -> None:
        self._writer.run()

    def _write_waiting(self) -> None:
        with self._lock:
            waiting, self._waiting, self._waiting_bytes = self._waiting, deque(), 0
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
            stats = {path: path.stat() for path in self._folder.glob("*/*")}
            self._used = sum(stat.st_size for stat in stats.values())
            target = self._capacity * 0.8 if self._used + more > self._capacity else self._capacity
            for path in sorted(stats, key=lambda path: stats[path].st_mtime):
                if self._used + more <= target:
                    break
                path.unlink(missing_ok=True)
                self._used -= stats[path].st_size
                with contextlib.suppress(OSError):
                    path.parent.rmdir()
        self._used += more


def _checksum(key: str, start: int, data: memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(f"{key}/{start}".encode())).to_bytes(4)
