"""Real servers on loopback, each a context manager. `make servers` installs their programs under .servers/."""

import contextlib
import shutil
import socket
import subprocess
import time
from pathlib import Path

from tests.support import missing

INSTALLED = Path(__file__).parents[2] / ".servers"


def program(package: str, name: str) -> str:
    path = INSTALLED / package / "bin" / name
    return str(path) if path.exists() else shutil.which(name) or missing(f"{name} is not installed: run `make servers`")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command: list, log: Path, ready, seconds: float = 120, **options):
    """Run a server until the block ends. `ready` is called until it returns without an error."""
    with log.open("ab") as output:
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + seconds
        while True:
            try:
                ready()
                break
            except Exception as error:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}") from error
                time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
