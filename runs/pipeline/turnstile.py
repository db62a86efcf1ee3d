"""Lets a worker's runs do the work between two model calls a few at a time, in the order of their replies.

Python runs one thread at a time. Fifty that share it all finish late and together, and collide again after
their next call, while a publish gets a fiftieth of the time. In a queue the first is soon with its model.
"""

import threading
import time
from collections import deque
from collections.abc import Hashable

# One computes while the others wait for the database or git.
PLACES = 3
# Whoever takes longer is waiting for something, such as a container. It goes on, and its place is given away.
LONGEST_SECONDS = 0.1


class Turnstile:
    def __init__(self, places: int = PLACES, seconds: float = LONGEST_SECONDS) -> None:
        self.places, self.seconds = places, seconds
        self.lock = threading.Lock()
        self.inside_until: dict[Hashable, float] = {}
        self.queue: deque[threading.Condition] = deque()

    def enter(self, who: Hashable) -> None:
        with self.lock:
            self.inside_until.pop(who, None)
            self.queue.append(called := threading.Condition(self.lock))
            # Only the first in the queue watches the clock.
            while self.queue[0] is not called:
                called.wait()
            while seconds := self.seconds_until_room():
                called.wait(seconds)
            self.queue.popleft()
            self.inside_until[who] = time.monotonic() + self.seconds
            self.call_next()

    def leave(self, who: Hashable) -> None:
        with self.lock:
            if self.inside_until.pop(who, None):
                self.call_next()

    def call_next(self) -> None:
        if self.queue:
            self.queue[0].notify()

    def seconds_until_room(self) -> float:
        now = time.monotonic()
        self.inside_until = {who: until for who, until in self.inside_until.items() if until > now}
        return min(self.inside_until.values()) - now if len(self.inside_until) >= self.places else 0


turnstile = Turnstile()
