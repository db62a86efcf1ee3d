"""One attached stream carries a container's input in and both of its outputs back."""

import selectors
import socket
import ssl
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from docker import APIClient

from policy.errors import UserError
from sandbox.drivers.base import Clock, Feeder, Streams
from sandbox.drivers.connection import unavailable
from sandbox.watch import POLL_SECONDS

_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_READ_BYTES = 64 * 1024


class Attachment:
    """Make it before the container starts, so that no output is lost."""

    def __init__(self, api: APIClient, container: str) -> None:
        self._raw: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        self._socket: socket.socket = getattr(self._raw, "_sock", self._raw)
        if not isinstance(self._socket, socket.socket):
            raise UserError("DOCKER_HOST must be a unix:// or tcp:// address. Forward the socket over SSH.")
        self._socket.setblocking(False)
        self._received = bytearray()

    def exchange(self, streams: Streams, clock: Clock, until: Callable[[], bool] | None = None) -> bool:
        """As `Channel.exchange`."""
        feeder = Feeder(streams.stdin, self._send)
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            while not (until and until()):
                if not clock.has_time():
                    return False
                for _, ready in selector.select(POLL_SECONDS):
                    if ready & selectors.EVENT_READ and not self._receive(streams):
                        return True
                    if ready & selectors.EVENT_WRITE and not feeder.feed():
                        selector.modify(self._socket, selectors.EVENT_READ)
                        if until is None:
                            self._close_input()
        return True

    def hang_up(self) -> None:
        """Any thread may call it."""
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._raw._response.close()
        self._socket.close()

    def _close_input(self) -> None:
        # The plain socket's method, because TLS's own would stop decrypting the answers.
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def _send(self, data: memoryview) -> int:
        try:
            return self._socket.send(data)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            return 0

    def _receive(self, streams: Streams) -> bool:
        try:
            data = self._socket.recv(_READ_BYTES)
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            return True
        except ConnectionResetError:
            # A container that ends with input unread does this.
            return False
        except OSError as error:
            raise unavailable(error) from error
        self._received += data
        while len(self._received) >= _HEADER.size:
            channel, size = _HEADER.unpack_from(self._received)
            end = _HEADER.size + size
            if len(self._received) < end:
                break
            deliver = streams.on_stdout if channel == _STDOUT else streams.on_stderr
            deliver(bytes(self._received[_HEADER.size : end]))
            del self._received[:end]
        return bool(data)
