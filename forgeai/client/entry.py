"""What every client command shares: its connection, its screen and the way it fails."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import wraps
from typing import Any

from forgeai.client.connection import Connection
from forgeai.client.screen import Screen
from forgeai.client.text import indented
from policy import OutageError, UserError

# As a shell reports a program that SIGPIPE ended.
READER_LEFT = 141


def client_command(function: Callable[..., int | None]) -> Callable[..., int]:
    """Hands the command a connection and a screen, before its options."""

    @wraps(function)
    def command(**options: Any) -> int:
        prepare_streams()
        screen = Screen()
        try:
            try:
                with closing(Connection.from_environment(screen.warn)) as server:
                    return function(server, screen, **options) or 0
            except BrokenPipeError:
                raise
            except (UserError, OutageError, OSError) as error:
                screen.note(f"forgeai: {indented(error).lstrip()}")
                return 1
        except BrokenPipeError:
            return READER_LEFT
        finally:
            drop_unwritable_output(screen)

    return command


def prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # None if the caller closed it.
        stream = getattr(sys, name) or open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115, PTH123
        setattr(sys, name, stream)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drop_unwritable_output(screen: Screen) -> None:
    """Or Python complains once more when it flushes on its way out, and changes the exit status."""
    with suppress(OSError):
        screen.clear_status()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
