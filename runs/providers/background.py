"""One event loop for all model calls: only a cancelled task interrupts a stream that has gone silent."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from contextlib import ExitStack
from typing import Any, TypeVar

from policy.errors import StoppedError
from runs.providers.metering import Queueing

Result = TypeVar("Result")

POLL_SECONDS = 0.1

_lock = threading.Lock()
# By process id, because a forked child inherits the loop but not its thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_slots: dict[tuple[int, str, int], asyncio.Semaphore] = {}


def run(work: Callable[[], Coroutine[Any, Any, Result]], should_stop: Callable[[], bool]) -> Result:
    """Waits for the work, asking `should_stop` on this thread, where it may use the database."""
    if should_stop():
        raise StoppedError("The model call was stopped.")
    future = asyncio.run_coroutine_threadsafe(work(), _loop())
    try:
        while not wait([future], timeout=POLL_SECONDS).done:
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


def _loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="model-streams", daemon=True).start()
        return _loops[os.getpid()]
