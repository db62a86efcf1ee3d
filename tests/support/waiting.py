"""Waiting for servers and processes that a test has started."""

import socket
import time

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what="a condition", timeout=60):
    """Returns the condition's first true value. `what` may be a function, called only on a failure."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > timeout:
            pytest.fail(f"Waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause_after(waited))
    return value


def pause_after(waited):
    """Asking often takes the CPU from what is awaited."""
    return min(max(waited / 5, 0.1), 0.7)
