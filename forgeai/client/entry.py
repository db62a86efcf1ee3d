"""What every client command shares: its connection, its screen and the way it fails."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import closing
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
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        screen = Screen()
        try:
            with closing(Connection.from_environment(screen.warn)) as server:
                return function(server, screen, **options) or 0
        except (UserError, OutageError) as error:
            screen.note(f"forgeai: {indented(error).lstrip()}")
            return 1
        except BrokenPipeError:
            # Or Python complains once more when it flushes on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return READER_LEFT
        finally:
            screen.clear_status()

    return command
