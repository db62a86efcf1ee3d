"""The one module that starts git: with no inherited settings, a time limit and bounded output."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from policy import OutageError, UserError

MAX_OUTPUT = 64 * 1024 * 1024
_MAX_STDERR = 16 * 1024
_CHUNK = 256 * 1024
_BLOCK = 512
_NOWHERE = "/dev/null/nowhere"

_ENVIRONMENT = {
    "HOME": _NOWHERE,  # or curl would read ~/.netrc
    "LC_ALL": "C",
    "LANGUAGE": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.precomposeUnicode": "false",
    "commit.gpgSign": "false",
    "credential.helper": "",
    # The trees of runs in progress have no ref, so nothing may ever be collected.
    "gc.auto": "0",
    "maintenance.auto": "false",
}


class GitError(Exception):
    """git ended with an error. Callers that know whose fault it is turn it into one of the three kinds."""

    def __init__(self, command: str, status: int, stderr: str) -> None:
        super().__init__(f"git {command} ended with status {status}: {stderr}")
        self.status = status
        self.stderr = stderr


class GitTimeoutError(OutageError):
    """git was stopped at its time limit."""


class OutputLimitError(UserError):
    """git was stopped at its output limit. `output` is what came before."""

    output = b""


@dataclass(frozen=True, slots=True)
class Git:
    """How to run git: on which bare repository, if any, and with which settings beyond the safe ones."""

    directory: Path | None = None
    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    umask: int = -1
    keep_open: tuple[int, ...] = ()
    # The system stops git when a file that it writes reaches this many bytes.
    largest_file: int | None = None

    def run(self, *args: str, stdin: bytes = b"", timeout: float = 60, limit: int = MAX_OUTPUT) -> bytes:
        output = bytearray()
        with closing(self.stream(*args, stdin=stdin, timeout=timeout)) as chunks:
            for chunk in chunks:
                output += chunk
                if len(output) > limit:
                    error = OutputLimitError(
                        f"git {args[0]} gave more than {limit:,} bytes, which is more than ForgeAI handles. "
                        "Use a smaller repository or change."
                    )
                    error.output = bytes(output[:limit])
                    raise error
        return bytes(output)

    def text(self, *args: str, stdin: bytes = b"", timeout: float = 60) -> str:
        return self.run(*args, stdin=stdin, timeout=timeout).decode(errors="surrogateescape").rstrip("\n")

    def stream(self, *args: str, stdin: bytes = b"", timeout: float = 60) -> Generator[bytes, None, None]:
        """git's output as it comes. Closing the generator ends git and all that it started."""
        deadline = time.monotonic() + timeout
        handle = self._start(args)  # GitPython ends the process when this handle is dropped
        process: subprocess.Popen[bytes] = handle.proc
        stderr = bytearray()
        try:
            yield from _exchange(process, stdin, stderr, deadline)
            status = process.wait(max(deadline - time.monotonic(), 1))
        except (TimeoutError, subprocess.TimeoutExpired):
            raise GitTimeoutError(f"git {args[0]} did not finish within {timeout:g} seconds.") from None
        finally:
            _stop(process)
        if status != 0:
            raise GitError(args[0], status, stderr.decode(errors="replace").strip())

    def _start(self, args: Sequence[str]) -> Any:
        search_path = os.environ.get("PATH", os.defpath)
        program = _find_git(search_path)
        from git.cmd import Git as CommandRunner  # slow to load, and it needs git: only workers get here

        environment = {
            **_ENVIRONMENT,
            **self.environment,
            "PATH": search_path,
            "GIT_DIR": str(self.directory or _NOWHERE),
        }
        config = {**_CONFIG, **self.config}
        environment["GIT_CONFIG_COUNT"] = str(len(config))
        for index, (key, value) in enumerate(config.items()):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        # GitPython always passes our whole environment on. Blank it, and let env(1) drop the names.
        inherited = [name for name in list(os.environ) if name and name not in environment]
        command = ["/usr/bin/env", *(f"-u{name}" for name in inherited), program, *args]
        if self.largest_file is not None:
            limited = f'ulimit -c 0; ulimit -f {self.largest_file // _BLOCK} 2>/dev/null; exec "$@"'
            command = ["/bin/sh", "-c", limited, "sh", *command]
        options: dict[str, Any] = {
            "as_process": True,
            "istream": subprocess.PIPE,
            "env": dict.fromkeys(inherited, "") | environment,
            "shell": False,
            "start_new_session": True,
            "umask": self.umask,
            "pass_fds": self.keep_open,
        }
        return CommandRunner("/").execute(command, **options)


@lru_cache(maxsize=4)
def _find_git(search_path: str) -> str:
    if program := shutil.which("git", path=search_path):
        return str(Path(program).absolute())
    raise UserError("git was not found. Install git 2.39 or newer and put it on the PATH.")


def _exchange(
    process: subprocess.Popen[bytes], stdin: bytes, stderr: bytearray, deadline: float
) -> Generator[bytes, None, None]:
    """Serve all three pipes at once, so that a full one never blocks git."""
    assert process.stdin and process.stdout and process.stderr
    unsent = memoryview(stdin)
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ)
        selector.register(process.stderr, selectors.EVENT_READ)
        while selector.get_map():
            if (remaining := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            for key, _ in selector.select(remaining):
                if key.fileobj is process.stdin:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif not (chunk := os.read(key.fd, _CHUNK)):
                    selector.unregister(key.fileobj)
                elif key.fileobj is process.stdout:
                    yield chunk
                else:
                    stderr += chunk
                    del stderr[:-_MAX_STDERR]


def _send(descriptor: int, data: memoryview) -> memoryview:
    try:
        return data[os.write(descriptor, data[:_CHUNK]) :]
    except BlockingIOError:
        return data
    except BrokenPipeError:
        return data[:0]


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        # git removes its lock files on SIGTERM.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
                break
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            pipe.close()
