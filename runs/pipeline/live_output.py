"""Shows a container's progress and output on the timeline as it comes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from runs.core.events import add_event
from runs.core.models import Event
from runs.pipeline.leases import Lease
from sandbox import Watch

BATCH_SECONDS = 1.0
PIECE = 65_536


class OutputBatcher:
    """A test runner prints a dot at a time, which would make a row for each."""

    def __init__(self, lease: Lease, label: str) -> None:
        self.lease = lease
        self.label = label
        self.pending: list[str] = []
        self.written_at = time.monotonic()

    def add(self, chunk: str) -> None:
        self.pending.append(chunk)
        self.write_if_due()

    def write_if_due(self) -> None:
        if time.monotonic() - self.written_at >= BATCH_SECONDS:
            self.write()

    def write(self) -> None:
        pending, self.pending, self.written_at = self.pending, [], time.monotonic()
        if text := "".join(pending):
            with self.lease.writing() as run:
                # With its colours, a batch can be longer than an event.
                for start in range(0, len(text), PIECE):
                    add_event(run, Event.Kind.OUTPUT, text[start : start + PIECE], label=self.label)

    def progress(self, sentence: str) -> None:
        self.write()
        with self.lease.writing() as run:
            add_event(run, Event.Kind.PROGRESS, sentence)


@contextmanager
def watching(lease: Lease, label: str, should_stop: Callable[[], bool]) -> Iterator[Watch]:
    batcher = OutputBatcher(lease, label)

    def tick() -> bool:
        # The last lines before a hang matter most, and no later chunk would bring them out.
        batcher.write_if_due()
        return should_stop()

    try:
        with lease.clock.task():
            yield Watch(tick, batcher.add, batcher.progress, lease.clock.waiting)
    finally:
        batcher.write()
