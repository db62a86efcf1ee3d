"""How a caller follows and stops long work."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from policy.errors import StoppedError

# How often long work asks whether to stop.
POLL_SECONDS = 0.2


def never() -> bool:
    return False


def ignore(_text: str) -> None:
    return None


@dataclass(frozen=True)
class Watch:
    """Each function is called on the caller's own thread."""

    should_stop: Callable[[], bool] = never
    # Redacted chunks of a command's output, bounded in total.
    on_output: Callable[[str], None] = ignore
    # A short sentence on what is being waited for.
    on_progress: Callable[[str], None] = ignore
    # Entered for as long as the call only waits for its turn.
    waiting: Callable[[], AbstractContextManager[object]] = nullcontext

    def raise_if_stopped(self) -> None:
        if self.should_stop():
            raise StoppedError("The work in the sandbox was stopped.")
