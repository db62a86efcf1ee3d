"""Containers that work beside a job. Each ends when its input closes, so none outlives its worker."""

import socket
import ssl
import struct
import time
import uuid
from contextlib import suppress
from functools import cached_property
from typing import Any

from docker.errors import APIError, NotFound

from policy.errors import StoppedError, UserError
from sandbox.drivers.connection import Connection, unavailable
from sandbox.errors import SandboxUnavailableError
from sandbox.watch import POLL_SECONDS, Watch

# Beyond its job's time limit, for a worker that has vanished without its connection closing.
SPARE_SECONDS = 3600
_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_MOST_OUTPUT = 64 * 1024
_SEND_SECONDS = 60
_ALREADY_BEING_REMOVED = 409


def remove_container(connection: Connection, container: str) -> None:
    connection.unremoved.add(container)
    with connection.api() as api, suppress(NotFound):
        try:
            api.remove_container(container, force=True, v=True)
        except APIError as error:
            if error.status_code != _ALREADY_BEING_REMOVED:
                raise
    connection.unremoved.discard(container)


class Sidecar:
    """It is spoken to in lines. One thread at a time may use it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.ended = False
        self.taken_away = False
        self._raw: Any = None
        self._frames = bytearray()
        self._output = bytearray()
        self._errors = b""

    @property
    def last_words(self) -> str:
        return " ".join(self._errors.decode(errors="replace").split())[-500:]

    def attach(self, raw: Any) -> None:
        self._raw = raw
        self._socket: socket.socket = getattr(raw, "_sock", raw)
        if not isinstance(self._socket, socket.socket):
            raise UserError("DOCKER_HOST must be a unix:// or tcp:// address. Forward the socket over SSH.")

    def send(self, data: bytes) -> None:
        """If it has ended, reading says why."""
        self._socket.settimeout(_SEND_SECONDS)
        with suppress(OSError):
            self._socket.sendall(data)

    def close_input(self) -> None:
        # The plain socket's method, because TLS's own would stop decrypting the answers.
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def read_line(self, seconds: float, watch: Watch) -> str | None:
        """None when it has ended, or has not said a whole line in that time."""
        deadline = time.monotonic() + seconds
        while b"\n" not in self._output and not self.ended:
            watch.raise_if_stopped()
            self._receive(min(POLL_SECONDS, max(deadline - time.monotonic(), 0)))
            if time.monotonic() >= deadline:
                break
        if self.taken_away:
            raise StoppedError("The sandbox was closed.")
        line, newline, rest = self._output.partition(b"\n")
        if not newline:
            return None
        self._output = rest
        return line.decode(errors="replace")

    def detach(self) -> None:
        if self._raw is not None:
            if (response := getattr(self._raw, "_response", None)) is not None:
                response.close()
            self._socket.close()
            self._raw = None

    def _receive(self, seconds: float) -> None:
        self._socket.settimeout(seconds)
        try:
            data = self._socket.recv(_MOST_OUTPUT)
        except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
            return
        except ConnectionResetError:
            data = b""
        except OSError as error:
            raise unavailable(error) from error
        self.ended = not data
        self._frames += data
        while len(self._frames) >= _HEADER.size:
            channel, size = _HEADER.unpack_from(self._frames)
            if len(self._frames) < (end := _HEADER.size + size):
                break
            if channel == _STDOUT:
                self._output += self._frames[_HEADER.size : end][: _MOST_OUTPUT - len(self._output)]
            else:
                self._errors = (self._errors + self._frames[_HEADER.size : end])[-2000:]
            del self._frames[:end]


class Sidecars:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._started: set[Sidecar] = set()

    @cached_property
    def daemon_cpus(self) -> int:
        with self._connection.api() as api:
            return int(api.info()["NCPU"])

    def start(self, role: str, config: dict[str, Any], *, also_on: tuple[str, str] | None = None) -> Sidecar:
        """`also_on` is a second network, and the container's address there."""
        # Named here, so that it can be removed even if the answer to `create` never arrives.
        sidecar = Sidecar(f"forgeai-{role}-{uuid.uuid4().hex}")
        self._started.add(sidecar)
        try:
            with self._connection.api() as api:
                api.create_container_from_config(config, sidecar.name)  # type: ignore[no-untyped-call]
                if also_on:
                    api.connect_container_to_network(sidecar.name, also_on[0], ipv4_address=also_on[1])
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                sidecar.attach(api.attach_socket(sidecar.name, streams))
                api.start(sidecar.name)
        except BaseException:
            self.remove(sidecar)
            raise
        return sidecar

    def confirm_daemon(self) -> None:
        """A sidecar also falls silent when Docker goes away, which is no fault of its image."""
        with self._connection.api() as api:
            api.ping()

    def remove(self, sidecar: Sidecar) -> None:
        sidecar.detach()
        # With Docker away it is left for `close` or the reaper.
        with suppress(SandboxUnavailableError):
            remove_container(self._connection, sidecar.name)
            self._started.discard(sidecar)

    def close(self) -> None:
        with suppress(SandboxUnavailableError):
            for sidecar in self._started.copy():
                sidecar.taken_away = True
                remove_container(self._connection, sidecar.name)
