"""Measures a run's work time, which stands still while the run only waits for its turn."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


class WorkClock:
    """A run can have a model call and several containers under way. Time counts unless all of them wait."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tasks = self.waits = 0
        self.excused = 0.0
        self.changed_at = time.monotonic()

    def task(self) -> AbstractContextManager[None]:
        return self.counting(tasks=1, waits=0)

    def waiting(self) -> AbstractContextManager[None]:
        """Within a task."""
        return self.counting(tasks=0, waits=1)

    def take_excused(self) -> float:
        """The seconds since the last call that do not count."""
        with self.lock:
            self.catch_up()
            excused, self.excused = self.excused, 0.0
        return excused

    @contextmanager
    def counting(self, *, tasks: int, waits: int) -> Iterator[None]:
        self.add(tasks, waits)
        try:
            yield
        finally:
            self.add(-tasks, -waits)

    def add(self, tasks: int, waits: int) -> None:
        with self.lock:
            self.catch_up()
            self.tasks += tasks
            self.waits += waits

    def catch_up(self) -> None:
        now = time.monotonic()
        if self.waits >= max(self.tasks, 1):
            self.excused += now - self.changed_at
        self.changed_at = now
