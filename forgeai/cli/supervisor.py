"""Keeps child processes running, and ends them all."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from forgeai.cli.lifeline import STOP_SECONDS
from forgeai.cli.startup import warn
from policy import UserError

POLL_SECONDS = 0.1


class BrokenChildError(Exception):
    """The child runs, but waiting will not make it ready. The message completes "The worker ..."."""


@dataclass(frozen=True)
class Patience:
    first_delay: float = 0.5
    longest_delay: float = 30
    failed_starts: int = 5
    ready_seconds: float = 120
    # A child that has run for this long starts again from the first delay.
    settled_seconds: float = 60
    stop_seconds: float = STOP_SECONDS


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(repr=False)
    # Is given the process id. May raise BrokenChildError.
    is_ready: Callable[[int], bool]
    descriptors: tuple[int, ...] = ()

    process: subprocess.Popen[bytes] | None = None
    ready: bool = False
    starts_at: float = 0
    delay: float = 0
    failed_starts: int = 0


class Supervisor:
    def __init__(self, children: Sequence[Child], patience: Patience | None = None) -> None:
        self.children = children
        self.patience = patience or Patience()

    def run(
        self,
        *,
        should_stop: Callable[[], bool],
        on_ready: Callable[[], None],
        on_stopping: Callable[[], None] = lambda: None,
    ) -> None:
        """Blocks. Calls `on_ready` once, when all the children first are."""
        lifeline, held_end = os.pipe()
        announced = False
        try:
            while not should_stop():
                for child in self.children:
                    self.tend(child, lifeline)
                if not announced and all(child.ready for child in self.children):
                    announced = True
                    on_ready()
                time.sleep(POLL_SECONDS)
            on_stopping()
        finally:
            self.stop()
            os.close(lifeline)
            os.close(held_end)

    def tend(self, child: Child, lifeline: int) -> None:
        age = time.monotonic() - child.starts_at
        if child.process is None:
            if age >= 0:
                self.start(child, lifeline)
        elif (status := child.process.poll()) is not None:
            ending = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
            self.plan_restart(child, ending, age)
        elif not child.ready:
            try:
                child.ready = child.is_ready(child.process.pid)
                if not child.ready and age > self.patience.ready_seconds:
                    raise BrokenChildError(f"was not ready after {self.patience.ready_seconds:g} s")
            except BrokenChildError as error:
                self.plan_restart(child, str(error), age)

    def start(self, child: Child, lifeline: int) -> None:
        child.starts_at = time.monotonic()
        # In a session of its own a child hears of Ctrl-C once, from us, and can be ended with its offspring.
        child.process = subprocess.Popen(
            [*child.command, "--lifeline-fd", str(lifeline)],
            env=child.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=(lifeline, *child.descriptors),
            start_new_session=True,
        )

    def plan_restart(self, child: Child, ending: str, age: float) -> None:
        child.failed_starts = 0 if child.ready else child.failed_starts + 1
        if child.ready and age > self.patience.settled_seconds:
            child.delay = 0
        remove(child)
        if child.failed_starts >= self.patience.failed_starts:
            raise UserError(
                f"Giving up: the {child.name} failed to start {child.failed_starts} times in a row, and last "
                f"{ending}. Its messages are above; `forgeai doctor` may find the cause."
            )
        child.delay = min(child.delay * 2 or self.patience.first_delay, self.patience.longest_delay)
        child.starts_at = time.monotonic() + child.delay
        warn(f"The {child.name} {ending}. Starting it again in {child.delay:g} s.")

    def stop(self) -> None:
        running = [child.process for child in self.children if child.process]
        for process in running:
            process.terminate()
        deadline = time.monotonic() + self.patience.stop_seconds
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
        for child in self.children:
            remove(child)


def remove(child: Child) -> None:
    if child.process:
        # macOS answers EPERM for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.process.pid, signal.SIGKILL)
        child.process.wait()
    child.process, child.ready = None, False
