"""Caps a worker's containers. No call waits for a slot while it holds one, so none can wait for ever."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol
from weakref import WeakSet

from sandbox.watch import POLL_SECONDS, Watch

WAITING = "Waiting for a free sandbox slot on this worker. The wait does not count as work."


class Keeper(Protocol):
    def give_up_one(self) -> bool:
        """Removes a container that no call is using. False if it has none."""


@dataclass(eq=False)
class Slot(AbstractContextManager["Slot"]):
    slots: "Slots"
    repository: str

    def __exit__(self, *_: object) -> None:
        self.slots.release(self)


class Slots:
    """`size` is asked on each use, so it may change. None is no limit."""

    def __init__(self, size: Callable[[], int] | None = None) -> None:
        self._size = size
        self._changed = threading.Condition()
        self._held: set[Slot] = set()
        self._wanted: list[Slot] = []
        self._keepers: WeakSet[Keeper] = WeakSet()

    @property
    def in_use(self) -> int:
        return len(self._held)

    @property
    def waiting(self) -> int:
        return len(self._wanted)

    def reclaim_from(self, keeper: Keeper) -> None:
        with self._changed:
            self._keepers.add(keeper)

    def take_if_free(self, repository: str) -> Slot | None:
        """For a container that nobody needs yet."""
        with self._changed:
            if self._wanted or not self._has_room():
                return None
            self._held.add(slot := Slot(self, repository))
            return slot

    def take(self, repository: str, watch: Watch) -> Slot:
        slot = Slot(self, repository)
        with self._changed:
            self._wanted.append(slot)
        try:
            if not self._obtain(slot, 0):
                watch.on_progress(WAITING)
                with watch.waiting():
                    while not self._obtain(slot, POLL_SECONDS):
                        watch.raise_if_stopped()
        except BaseException:
            self.release(slot)
            raise
        return slot

    def release(self, slot: Slot) -> None:
        with self._changed:
            self._held.discard(slot)
            if slot in self._wanted:
                self._wanted.remove(slot)
            self._serve()

    def _obtain(self, slot: Slot, seconds: float) -> bool:
        with self._changed:
            self._serve()
            if self._changed.wait_for(lambda: slot in self._held, seconds):
                return True
            keepers = list(self._keepers)
        any(keeper.give_up_one() for keeper in keepers)
        return slot in self._held

    def _serve(self) -> None:
        """The repository that holds the fewest comes first, and within it whoever asked first."""
        while self._wanted and self._has_room():
            held = Counter(slot.repository for slot in self._held)
            first = min(self._wanted, key=lambda slot: held[slot.repository])
            self._wanted.remove(first)
            self._held.add(first)
            self._changed.notify_all()

    def _has_room(self) -> bool:
        return self._size is None or len(self._held) < self._size()
