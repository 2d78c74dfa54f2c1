"""Work that is put off for a moment, so that many small writes become one."""

import atexit
import threading
from collections.abc import Callable


class Delayed:
    """Runs `action` some seconds after it is first scheduled, or at exit if that is sooner. Runs never overlap."""

    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._seconds, self._action = seconds, action
        self._timer: threading.Timer | None = None
        self._lock, self._running = threading.Lock(), threading.Lock()

    def schedule(self) -> None:
        with self._lock:
            if not self._timer:
                self._timer = threading.Timer(self._seconds, self.run)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.run)

    def run(self) -> None:
        """Now, in place of any run that is scheduled."""
        with self._running:
            with self._lock:
                timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            self._action()
            with self._lock:
                if not self._timer:  # only now, so that an exit waits for a run that has begun
                    atexit.unregister(self.run)
