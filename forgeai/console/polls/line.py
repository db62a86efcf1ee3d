"""Polls wait in one line and give way to people, so a crowd of open pages lags and slows nothing else."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

# How long one poll gives way. A request that takes longer is waiting for something other than the CPU.
GIVE_WAY_SECONDS = 0.25
# After this long a poll is sent away, and its page asks again.
LONGEST_WAIT_SECONDS = 15
# One slow answer holds up the line no longer.
LONGEST_TURN_SECONDS = 1

# Set while a poll is answered: its line, and when it stops giving way.
current_turn: ContextVar[tuple["Line", float]] = ContextVar("current_turn")


class Line:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.quiet = threading.Event()
        # When each request of a person's ceases to count, and the latest of those moments.
        self.served: dict[object, float] = {}
        self.busy_until = 0.0

    @contextmanager
    def ahead(self) -> Iterator[None]:
        key = object()
        self.busy_until = self.served[key] = time.monotonic() + GIVE_WAY_SECONDS
        self.quiet.clear()
        try:
            yield
        finally:
            del self.served[key]
            self.busy_until = max(self.served.values(), default=0)
            if self.busy_until <= time.monotonic():
                self.quiet.set()

    def give_way(self, until: float) -> None:
        """On a poll's own thread."""
        if (seconds := min(self.busy_until, until) - time.monotonic()) > 0:
            self.quiet.wait(seconds)

    async def in_turn(self, answer: Callable[[], Awaitable[None]]) -> bool:
        """False if its turn did not come."""

        async def take_turn() -> None:
            current_turn.set((self, time.monotonic() + GIVE_WAY_SECONDS))
            await answer()

        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                await self.turn.acquire()
        except TimeoutError:
            return False
        try:
            answering = asyncio.create_task(take_turn())
            await asyncio.wait([answering], timeout=LONGEST_TURN_SECONDS)
        finally:
            self.turn.release()
        await answering
        return True


def polls_give_way(get_response: View) -> View:
    """Middleware. A poll stops at its start, and before each query, while a person's request is served."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if (turn := current_turn.get(None)) is None:
            return get_response(request)
        line, until = turn

        def after_people(execute: Callable[..., Any], *query: Any) -> Any:
            line.give_way(until)
            return execute(*query)

        line.give_way(until)
        with connection.execute_wrapper(after_people):
            return get_response(request)

    return middleware
