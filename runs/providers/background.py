"""One event loop for all model calls: only a cancelled task interrupts a stream that has gone silent."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any, TypeVar

from policy.errors import StoppedError
from runs.providers.metering import Queueing
from runs.providers.pacing import PacedSelector

Result = TypeVar("Result")

POLL_SECONDS = 0.1
# Of all waiting threads together, since each that wakes interrupts the one at work.
MOST_POLLS_A_SECOND = 100
LONGEST_POLL_SECONDS = 0.5

_lock = threading.Lock()
# By process id, because a forked child inherits the loop but not its thread.
_loops: dict[int, tuple[asyncio.AbstractEventLoop, PacedSelector]] = {}
_slots: dict[tuple[int, str, int], asyncio.Semaphore] = {}


def run(work: Callable[[], Coroutine[Any, Any, Result]], should_stop: Callable[[], bool]) -> Result:
    """Waits for the work, asking `should_stop` on this thread, where it may use the database."""
    if should_stop():
        raise StoppedError("The model call was stopped.")
    (loop, selector), done = _loop(), threading.Event()

    async def counted() -> Result:
        selector.streams += 1
        try:
            return await work()
        finally:
            selector.streams -= 1

    future = asyncio.run_coroutine_threadsafe(counted(), loop)
    future.add_done_callback(lambda _: done.set())
    selector.nudged.set()
    try:
        while not done.wait(
            min(max(POLL_SECONDS, selector.streams / MOST_POLLS_A_SECOND), LONGEST_POLL_SECONDS)
        ):
            if should_stop():
                raise StoppedError("The model call was stopped.")
        return future.result()
    finally:
        future.cancel()


def run_in_turn(
    places: asyncio.Semaphore,
    work: Callable[[], Coroutine[Any, Any, Result]],
    should_stop: Callable[[], bool],
    queueing: Queueing,
) -> Result:
    """As `run`, once one of the places is free."""
    is_queued = has_entered = False

    async def in_turn() -> Result:
        nonlocal is_queued
        is_queued = True
        async with places:
            is_queued = False
            return await work()

    def poll() -> bool:
        nonlocal has_entered
        if not is_queued:
            stack.close()
        elif places.locked() and not has_entered:
            has_entered = True
            stack.enter_context(queueing())
        return should_stop()

    with ExitStack() as stack:
        return run(in_turn, poll)


def slots(provider: str, size: int) -> asyncio.Semaphore:
    """The places for a provider's calls in this process. Only for work that `run` runs."""
    return _slots.setdefault((os.getpid(), provider, size), asyncio.Semaphore(size))


def _loop() -> tuple[asyncio.AbstractEventLoop, PacedSelector]:
    with _lock:
        if os.getpid() not in _loops:
            loop = asyncio.SelectorEventLoop(selector := PacedSelector())
            _loops[os.getpid()] = loop, selector
            threading.Thread(target=loop.run_forever, name="model-streams", daemon=True).start()
        return _loops[os.getpid()]
