"""Reads the person's lines, from a terminal or a pipe, and keeps their history."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from forgeai.client.revisions import state_folder
from forgeai.client.screen import Screen

VARIABLE = "FORGEAI_HISTORY_FILE"


class PrivateHistory(FileHistory):
    def __init__(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600))
        # Not a device, such as /dev/null.
        if file.is_file():
            file.chmod(0o600)
        super().__init__(file)

    def store_string(self, string: str) -> None:
        if os.environ["FORGEAI_TOKEN"].strip() not in string:
            super().store_string(string)


def open_history(screen: Screen) -> History:
    named = os.environ.get(VARIABLE)
    # A script's lines are kept only on request.
    if named == "" or (named is None and not screen.can_ask):
        return InMemoryHistory()
    try:
        return PrivateHistory(Path(named).expanduser() if named else state_folder() / "history")
    except (OSError, RuntimeError) as error:
        screen.warn(f"No history is kept: {error}. Set {VARIABLE} to a file that you can write.")
        return InMemoryHistory()


def line_reader(screen: Screen, commands: Iterable[str]) -> Callable[[], str]:
    """What it returns raises EOFError at the end of the input."""
    history = open_history(screen)

    def read_piped() -> str:
        if not (line := sys.stdin.readline()):
            raise EOFError
        if line.strip():
            history.append_string(line.strip())
        return line

    if not screen.can_ask:
        return read_piped
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def break_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    session: PromptSession[str] = PromptSession(
        "> ",
        history=history,
        completer=WordCompleter([f"/{name}" for name in commands], sentence=True),
        complete_while_typing=False,
        key_bindings=keys,
        output=create_output(sys.stderr),
    )
    return session.prompt
