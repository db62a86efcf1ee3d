"""Locks that keep threads and processes from doing the same slow work twice."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sandbox.watch import POLL_SECONDS, Watch


@contextmanager
def exclusive(data_dir: Path, name: str, watch: Watch, *, waiting: str) -> Iterator[None]:
    """The kernel lets go of the lock when its holder dies, however it dies."""
    folder = data_dir / "sandbox" / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        told = False
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not told:
                    watch.on_progress(waiting)
                    told = True
                watch.raise_if_stopped()
                with watch.waiting():
                    time.sleep(POLL_SECONDS)
        yield
