"""Lets an event loop with many streams read each in batches: a read costs far more than a chunk."""

import selectors
import threading
import time

# One stream is read as it comes. Fifty are read every 0.1 seconds, the most by which a reply is late.
SECONDS_FOR_EACH = 0.002
LONGEST_SECONDS = 0.1


class PacedSelector(selectors.DefaultSelector):
    def __init__(self) -> None:
        super().__init__()
        self.streams = 0
        # Ends a pause, for work that another thread has handed to the loop.
        self.nudged = threading.Event()
        self._looked_at = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        pause = min((self.streams - 1) * SECONDS_FOR_EACH, LONGEST_SECONDS)
        if (early := self._looked_at + pause - time.monotonic()) > 0:
            if timeout != 0 and self.nudged.wait(early if timeout is None else min(early, timeout)):
                self.nudged.clear()
            return []
        ready = super().select(timeout)
        self._looked_at = time.monotonic()
        return ready
