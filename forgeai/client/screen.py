"""All that the client prints goes through here. Results go to stdout; progress and questions to stderr."""

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, TextIO

from forgeai.client.text import one_line, prose, shortened, visible

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan"]
CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
ERASE_LINE = "\r\x1b[K"


class Screen:
    def __init__(self) -> None:
        self._has_status = False
        self._is_mid_line = False

    @property
    def can_ask(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def say(self, text: str = "", style: Style = "") -> None:
        self._line(sys.stdout, text, style)

    def note(self, text: str, style: Style = "") -> None:
        self._line(sys.stderr, text, style)

    def warn(self, text: str) -> None:
        self.note(f"Warning: {text}", "yellow")

    def json(self, value: object) -> None:
        self.say(json.dumps(value))

    def stream(self, piece: str) -> None:
        if piece:
            self._write(sys.stdout, prose(piece))
            self._is_mid_line = not piece.endswith("\n")

    def end_line(self) -> None:
        if self._is_mid_line:
            self.stream("\n")

    def status(self, text: str) -> None:
        """One line that the next output replaces."""
        if is_capable(sys.stderr) and not self._is_mid_line:
            line = shortened(text, max(shutil.get_terminal_size().columns - 1, 10))
            self._write(sys.stderr, styled(sys.stderr, line, "dim"))
            self._has_status = True

    def clear_status(self) -> None:
        if self._has_status:
            self._has_status = False
            sys.stderr.write(ERASE_LINE)
            sys.stderr.flush()

    def diff(self, patch: str, *, aside: bool = False) -> None:
        for line in patch.removesuffix("\n").split("\n"):
            self._line(sys.stderr if aside else sys.stdout, line, DIFF_STYLES.get(line[:1], ""))

    def table(self, rows: Sequence[Sequence[object]]) -> None:
        cells = [[one_line(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            self.say("  ".join(map(str.ljust, row, widths)).rstrip(), "" if number else "bold")

    def ask(self, prompt: str) -> str | None:
        """None at the end of the input."""
        self.end_line()
        if self.can_ask:
            discard_typed_ahead()
        self._write(sys.stderr, styled(sys.stderr, one_line(prompt), "bold") + " ")
        line = sys.stdin.readline()
        if not line or not self.can_ask:
            self.note(line.strip())
        return line.strip() if line else None

    def choose(self, question: str, choices: Mapping[str, str]) -> str | None:
        """The key of a choice. There is no default, so a stray Enter decides nothing."""
        offer = ", ".join(f"[{key}] {label}" for key, label in choices.items())
        while (answer := self.ask(f"{question} {offer}:")) is not None:
            for key, label in choices.items():
                if answer.lower() in (key, label.lower()):
                    return key
        return None

    def _line(self, file: TextIO, text: str, style: Style) -> None:
        self.end_line()
        self._write(file, styled(file, visible(text), style) + "\n")

    def _write(self, file: TextIO, text: str) -> None:
        self.clear_status()
        file.write(text)
        file.flush()


def is_capable(file: TextIO) -> bool:
    return file.isatty() and os.environ.get("TERM") != "dumb"


def styled(file: TextIO, text: str, style: Style) -> str:
    if style and is_capable(file) and not os.environ.get("NO_COLOR"):
        return f"\x1b[{CODES[style]}m{text}\x1b[0m"
    return text


def discard_typed_ahead() -> None:
    """A key that was pressed before the question was drawn must not answer it."""
    with suppress(ImportError):
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
