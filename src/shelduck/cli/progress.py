"""A spinner or bar on standard error, shown only on a terminal and only once the work has taken a while."""

import itertools
import os
import sys
import threading
import time
from typing import Self

_QUIET_SECONDS, _FRAME_SECONDS, _BAR = 0.7, 0.1, 20


class Progress:
    """`with Progress("Loading") as progress: progress.update(done, total)`. With no total it spins."""

    def __init__(self, label: str = "Working") -> None:
        self.label = label
        self._share: float | None = None
        self._drawn = False
        self._finished, self._lock = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._animate, daemon=True)

    def update(self, done: float | None = None, total: float | None = None, label: str | None = None) -> None:
        self._share = min(done / total, 1.0) if done is not None and total else None
        self.label = label or self.label

    def write(self, line: str) -> None:
        """Print a line to standard error without tearing the bar."""
        with self._lock:
            self._erase()
            print(line, file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()
        self._erase()

    def _animate(self) -> None:
        from shelduck.display.text import fit, harmless

        started, frames = time.monotonic(), itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
        self._finished.wait(_QUIET_SECONDS)
        while not self._finished.wait(_FRAME_SECONDS):
            share = self._share
            gauge = next(frames) if share is None else f"{'█' * round(share * _BAR):░<{_BAR}} {share:4.0%}"
            line = f"{gauge} {harmless(self.label)}  {time.monotonic() - started:.0f} s"
            room = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            with self._lock:
                self._drawn = True
                print(f"\r{fit(line, room - 1)}\x1b[K", end="", file=sys.stderr, flush=True)

    def _erase(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = False
