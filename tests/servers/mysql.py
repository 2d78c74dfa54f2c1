import contextlib
import getpass
import socket
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

from tests.servers import free_port, program, running


@contextlib.contextmanager
def mysql():
    """Gives `url` (with no database), `port`, `process`, and `start` to run it again after it was killed."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        port = free_port()
        base = [program("mysql", "mysqld"), "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        base += ["--skip-log-bin", "--performance-schema=OFF", "--innodb-doublewrite=OFF"]
        subprocess.run([*base, "--initialize-insecure"], check=True, capture_output=True)
        serve = [*base, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--mysqlx=OFF"]

        def ready():
            with socket.create_connection(("127.0.0.1", port), 30) as probe:
                assert probe.recv(1)

        def start():
            server.process = stack.enter_context(running(serve, Path(folder, "log"), ready))

        server = SimpleNamespace(url=f"mysql://root@127.0.0.1:{port}", port=port, start=start)
        start()
        try:
            yield server
        finally:
            server.process.kill()
            server.process.wait()
