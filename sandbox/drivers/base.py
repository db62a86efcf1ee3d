"""What every driver offers."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from sandbox.drivers.surroundings import Surroundings
from sandbox.settings import ANY_IMAGE, ImageNeed, Limits
from sandbox.watch import POLL_SECONDS, Watch


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    # The paths that it declares as volumes.
    volumes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """A POSIX shell script, run once.

    It finds an empty folder in `$FORGEAI_WORK` and its store, if it has one, in `$FORGEAI_ENV`.
    `$FORGEAI_CONFINED` is set where the cgroup that it sees is its own.
    """

    script: str
    image: Image
    limits: Limits
    run: str
    store: str = ""
    store_writable: bool = False
    # From `Access.network`. Empty for none.
    network: str = ""
    # A second store, read-only in `$FORGEAI_PARENT`, to copy from.
    parent_store: str = ""
    # For a job that waits for its work: the seconds after which it ends itself. None for its time limit.
    lifetime: int | None = None


@dataclass(frozen=True)
class Streams:
    stdin: Iterable[bytes]
    on_stdout: Callable[[bytes], None]
    on_stderr: Callable[[bytes], None]
    # Called several times a second. What it raises ends the job.
    on_tick: Callable[[], None]


@dataclass(frozen=True)
class Exit:
    # None when the job was killed at its time limit.
    code: int | None
    out_of_memory: bool = False
    store_overfull: bool = False


@dataclass(frozen=True)
class Published:
    store: str
    details: str
    # The run that it serves alone, and goes with (`Sandbox.forget_run`). Empty for one that is shared.
    run: str = ""


class Stores(Protocol):
    """Folders that outlive a job. One is found only once it has been published under a key."""

    def create(self, *, run: str) -> str: ...

    def remove(self, store: str) -> None: ...

    def publish(self, key: str, entry: Published) -> Published:
        """Atomic: the first entry for a key wins, and is what every caller gets back."""

    def find(self, key: str) -> Published | None: ...

    def withdraw(self, key: str, store: str) -> None:
        """Remove the store, and the key if it still leads there."""


class Channel(Protocol):
    """A job that has started, and the streams that lead to it."""

    def exchange(self, streams: Streams, clock: "Clock", until: Callable[[], bool] | None = None) -> bool:
        """True once the job has ended or `until` holds, False when the time ran out.

        Without `until`, the job's input is closed after these streams' own.
        """

    def wait(self) -> Exit:
        """For a job that has ended."""

    def close(self) -> None:
        """Ends the job and removes what it ran in."""


class Driver(Protocol):
    name: str
    # Whether a job is cut off from the host, with processes of its own.
    confined: bool
    # Sentences that go with every result.
    notes: tuple[str, ...]

    @property
    def stores(self) -> Stores: ...

    @property
    def surroundings(self) -> Surroundings: ...

    def describe(self) -> str:
        """Raises SandboxUnavailableError when no job could run."""

    def find_image(self) -> Image | None: ...

    def ensure_image(self, watch: Watch, need: ImageNeed = ANY_IMAGE) -> Image: ...

    def run(self, job: Job, streams: Streams) -> Exit: ...

    def open(self, job: Job) -> Channel:
        """Starts a job that the caller then speaks to. It must not write to its store."""

    def remove_leftovers(self, run: str) -> None: ...

    def close(self) -> None: ...


class Clock:
    """A job's deadline, which also paces its ticks."""

    def __init__(self, seconds: float, on_tick: Callable[[], None]) -> None:
        self._next_tick = time.monotonic() + POLL_SECONDS
        self._deadline = time.monotonic() + seconds
        self._on_tick = on_tick

    def has_time(self) -> bool:
        if time.monotonic() >= self._next_tick:
            self._on_tick()
            self._next_tick = time.monotonic() + POLL_SECONDS
        return time.monotonic() < self._deadline


class Feeder:
    """Writes a stream to a non-blocking end, a piece at a time."""

    def __init__(self, chunks: Iterable[bytes], write: Callable[[memoryview], int]) -> None:
        self._chunks: Iterator[bytes] = iter(chunks)
        self._write = write
        self._pending = memoryview(b"")

    def feed(self) -> bool:
        """False once all is written or the reader has gone, which its exit code then explains."""
        while not self._pending:
            chunk = next(self._chunks, None)
            if chunk is None:
                return False
            self._pending = memoryview(chunk)
        try:
            self._pending = self._pending[self._write(self._pending) :]
        except BlockingIOError:
            pass
        except ConnectionError:
            return False
        return True
