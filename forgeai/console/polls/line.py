"""Polls wait in one line and give way to people, so a crowd of open pages lags and slows nothing else."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

# How long one poll gives way. A request that takes longer is waiting for something other than the CPU.
GIVE_WAY_SECONDS = 0.25
# After this long a poll is sent away, and its page asks again.
LONGEST_WAIT_SECONDS = 15
# One slow answer holds up the line no longer.
LONGEST_TURN_SECONDS = 1


class Line:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.quiet = asyncio.Event()
        # When each request of a person's began.
        self.served: dict[object, float] = {}

    @contextmanager
    def ahead(self) -> Iterator[None]:
        self.served[key := object()] = time.monotonic()
        self.quiet.clear()
        try:
            yield
        finally:
            del self.served[key]
            if not self.busy_for():
                self.quiet.set()

    def busy_for(self) -> float:
        latest = max(self.served.values(), default=None)
        return 0 if latest is None else max(latest + GIVE_WAY_SECONDS - time.monotonic(), 0)

    async def in_turn(self, answer: Callable[[], Awaitable[None]]) -> bool:
        """False if its turn did not come."""
        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                await self.turn.acquire()
        except TimeoutError:
            return False
        try:
            if busy := self.busy_for():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.quiet.wait(), busy)
            answering = asyncio.ensure_future(answer())
            await asyncio.wait([answering], timeout=LONGEST_TURN_SECONDS)
        finally:
            self.turn.release()
        await answering
        return True
