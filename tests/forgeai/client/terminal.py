"""A program on a pseudo-terminal, as a person would have it."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from policy.escapes import without_escapes

PROGRAM = str(Path(sys.executable).with_name("forgeai"))
# Makes the terminal the session's own, so that Ctrl-C is a signal. A test runner may have had it ignored.
TAKE_TERMINAL = (
    "import fcntl, os, signal, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    "signal.signal(signal.SIGINT, signal.SIG_DFL); os.execvp(sys.argv[1], sys.argv[1:])"
)
PATIENCE = 90
CTRL_C, CTRL_D = "\x03", "\x04"


class Terminal:
    def __init__(self, *arguments, program=PROGRAM):
        self.master, inner = pty.openpty()
        termios.tcsetwinsize(inner, (40, 120))
        self.raw, self.read_up_to = b"", 0
        self.process = subprocess.Popen(
            [sys.executable, "-ISc", TAKE_TERMINAL, program, *map(str, arguments)],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            start_new_session=True,
        )
        os.close(inner)

    @property
    def text(self):
        return without_escapes(self.raw.decode(errors="replace")).replace("\r", "")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, words, then=""):
        """Waits for words that come after those last expected."""
        deadline = time.monotonic() + PATIENCE
        while (found := self.text.find(words, self.read_up_to)) < 0:
            if not self._read() or time.monotonic() > deadline:
                pytest.fail(f"{words!r} did not come in:\n{self.text}")
        self.read_up_to = found + len(words)
        if then:
            self.type(then)

    def status(self):
        deadline = time.monotonic() + PATIENCE
        while self._read():
            assert time.monotonic() < deadline, self.text
        return self.process.wait(60)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def _read(self):
        """False once the program has closed the terminal."""
        if not select.select([self.master], [], [], 1)[0]:
            return True
        try:
            piece = os.read(self.master, 65536)
        except OSError:
            return False
        self.raw += piece
        return bool(piece)
