import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

from tests.servers import free_port, program, running


@contextlib.contextmanager
def postgres():
    """Gives `url`, `port` and `process`. It trusts any password."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    binaries = Path(debian[-1] if debian else program("postgresql", "initdb")).parent
    who = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # PostgreSQL will not run as root
    with tempfile.TemporaryDirectory() as folder:
        if who:
            shutil.chown(folder, "nobody")
        data, port = Path(folder, "data"), str(free_port())
        create = [binaries / "initdb", "-D", data, "-A", "trust", "-N", "-U", "postgres", "-E", "UTF8", "--no-locale"]
        subprocess.run(create, check=True, capture_output=True, **who)

        def ready():
            subprocess.run([binaries / "pg_isready", "-q", "-h", "127.0.0.1", "-p", port, "-U", "postgres"], check=True)

        serve = [binaries / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(serve, Path(folder, "log"), ready, **who) as process:
            try:
                url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
                yield SimpleNamespace(url=url, port=int(port), process=process)
            finally:
                process.send_signal(signal.SIGQUIT)
