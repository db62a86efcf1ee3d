"""Ends a child of `forgeai up` when its parent is gone, however that came about.

The parent holds the writing end of a pipe and never writes. The kernel closes it when the parent dies,
on Linux and macOS alike, which no signal handler could promise.
"""

import os
import signal
import threading
import time

STOP_SECONDS = 10


def stop_with_parent(descriptor: int | None) -> None:
    if descriptor is not None:
        os.set_inheritable(descriptor, False)
        threading.Thread(target=await_parents_end, args=[descriptor], name="lifeline", daemon=True).start()


def await_parents_end(descriptor: int) -> None:
    os.read(descriptor, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    # The supervisor gives each child a process group of its own.
    os.killpg(os.getpid(), signal.SIGKILL)
