"""Waiting for servers and processes that a test has started."""

import atexit
import secrets
import socket
import time
from contextlib import ExitStack, suppress

import pytest

# Below those that the system hands out, to any socket and at any moment.
PORTS = range(20_000, 30_000)


def free_port():
    """It stays free: this process holds the UDP port of that number, which keeps other tests away."""
    for _ in range(100):
        address = ("127.0.0.1", secrets.choice(PORTS))
        with suppress(OSError), ExitStack() as stack, socket.socket() as probe:
            probe.bind(address)
            stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(address)
            atexit.register(stack.pop_all().close)
            return address[1]
    pytest.fail(f"No port in {PORTS} is free.")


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
