"""A run's containers that no call is using: the warm one, those started ahead and those being removed."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from sandbox.session import Session
from sandbox.watch import POLL_SECONDS, Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

MOST_SPARES = 4
# With this many jobs at work, starting another container would only slow them.
_BUSY = 2

Opener = Callable[[Watch], Session]


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Condition()
        self._closed = threading.Event()
        # One at a time, so that the first is ready soon and the rest take little from the work at hand.
        self._starter = ThreadPoolExecutor(1, thread_name_prefix="start-ahead")
        self._threads = ThreadPoolExecutor(MOST_SPARES + 1, thread_name_prefix="remove")
        # Each with its store. None of them has run repository code.
        self._spares: list[tuple[str, Future[Session]]] = []
        self._warm: Session | None = None
        self._working = 0
        self._awaited: set[Future[Session]] = set()

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._lock:
            self._working += 1
        try:
            yield
        finally:
            with self._lock:
                self._working -= 1
                self._lock.notify_all()

    def fill(self, store: str, start: Opener, snapshot: "Snapshot", count: int) -> None:
        """Sees to it that `count` containers with this store are ready or on their way."""
        with self._lock:
            self._forget_failures()
            while not self._closed.is_set() and self.spares(store) < min(count, MOST_SPARES):
                self._spares.append((store, self._starter.submit(self._load, start, snapshot)))

    def spares(self, store: str) -> int:
        return sum(own == store for own, _ in self._spares)

    def take(self, store: str, fits: Callable[[Session], bool], watch: Watch) -> Session | None:
        with self._lock:
            self._forget_failures()
            spare = next((spare for spare in self._spares if spare[0] == store), None)
            if spare is None:
                return None
            self._spares.remove(spare)
            if (starting := spare[1]).cancel():
                return None
            self._awaited.add(starting)
            starting.add_done_callback(self._awaited.discard)
            self._lock.notify_all()
        try:
            while wait([starting], POLL_SECONDS).not_done:
                watch.raise_if_stopped()
        except BaseException:
            starting.add_done_callback(_close)
            raise
        # What kept it from starting will stop the caller's own container too, and be reported there.
        if starting.exception() is not None:
            return None
        if fits(session := starting.result()):
            return session
        self.discard(session)
        return None

    def take_warm(self, fits: Callable[[Session], bool], watch: Watch) -> Session | None:
        with self._lock:
            session, self._warm = self._warm, None
        if session is None:
            return None
        try:
            session.settle(watch)
        except BaseException:
            session.close()
            raise
        if fits(session):
            return session
        self.discard(session)
        return None

    def keep_warm(self, session: Session) -> None:
        with self._lock:
            if self._warm is None and not self._closed.is_set():
                self._warm = session
                return
        self.discard(session)

    def give_up_one(self) -> bool:
        """Frees a slot for a call that waits. The warm container goes last, since it holds a build."""
        with self._lock:
            if ready := [spare for spare in self._spares if spare[1].done() and not spare[1].exception()]:
                self._spares.remove(ready[-1])
                session = ready[-1][1].result()
            elif self._warm:
                session, self._warm = self._warm, None
            else:
                return False
            removal = self._threads.submit(session.close)
        wait([removal])
        return True

    def discard(self, session: Session) -> None:
        with self._lock:
            if not self._closed.is_set():
                self._threads.submit(session.close)
                return
        session.close()

    def close(self) -> None:
        """Returns once all of them are gone."""
        with self._lock:
            self._closed.set()
            self._lock.notify_all()
            spares, self._spares, warm, self._warm = self._spares, [], self._warm, None
            if warm:
                self._threads.submit(warm.close)
            for _, starting in spares:
                self._threads.submit(_close, starting)
        self._starter.shutdown()
        self._threads.shutdown()

    def _forget_failures(self) -> None:
        self._spares = [spare for spare in self._spares if not (spare[1].done() and spare[1].exception())]

    def _load(self, start: Opener, snapshot: "Snapshot") -> Session:
        with self._lock:
            self._lock.wait_for(lambda: self._working < _BUSY or self._awaited or self._closed.is_set())
        watch = Watch(should_stop=self._closed.is_set)
        watch.raise_if_stopped()
        session = start(watch)
        try:
            session.load(snapshot, watch)
        except BaseException:
            session.close()
            raise
        if not session.alive:
            session.close()
        return session


def _close(starting: "Future[Session]") -> None:
    with suppress(Exception):
        starting.result().close()
