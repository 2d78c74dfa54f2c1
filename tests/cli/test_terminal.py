"""`chat` on a real pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

_ON_ITS_OWN_TERMINAL = """
import os, runpy, signal
os.login_tty(0)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
runpy.run_module("shelduck", run_name="__main__")
"""


class Terminal:
    def __init__(self, *argv):
        self.fd, child = pty.openpty()
        command = [sys.executable, "-c", _ON_ITS_OWN_TERMINAL, *map(str, argv)]
        self.process = subprocess.Popen(
            command, stdin=child, stdout=child, stderr=child, env={**os.environ, "TERM": "xterm"}
        )
        os.close(child)
        self.unread = b""

    def type(self, keys, until):
        os.write(self.fd, keys.encode())
        while until.encode() not in self.unread:
            assert select.select([self.fd], [], [], 60)[0], self.unread
            self.unread += os.read(self.fd, 65536)
        seen, _, self.unread = self.unread.partition(until.encode())
        return seen.decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


def test_completion_cutting_interruption_and_history(project):
    with Terminal("chat", "-p", project, "--role", "admin") as chat:
        chat.type("", "admin> ")
        chat.type("/metr\t", "ics")
        assert "Money in." in chat.type("\r", "admin> ")
        assert "█" in chat.type("revenue by region\r", "admin> ")
        assert "first 100 of 500 rows" in chat.type("select * from range(500)\r", "admin> ")
        chat.type("create temp table kept as select 41 + 1 as n\r", "admin> ")
        chat.type("select sum(hash(range)) from range(1000000000000)\r", "Running")
        assert "Stopped" in chat.type("\x03", "admin> ")
        assert "42" in chat.type("from kept\r", "admin> ")
        os.write(chat.fd, b"\x04")
        assert chat.process.wait(60) == 0
    with Terminal("chat", "-p", project, "--role", "admin") as chat:
        chat.type("", "admin> ")
        chat.type("\x1b[A", "from kept")


def test_ctrl_c_ends_a_command_with_130(project):
    sql = "select sum(hash(range)) from range(1000000000000)"
    with Terminal("sql", sql, "-p", project, "--role", "admin") as terminal:
        terminal.type("", "Running")
        assert "Traceback" not in terminal.type("\x03", "Interrupted")
        assert terminal.process.wait(60) == 130
