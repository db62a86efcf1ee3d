"""The proxy's connections to the outside: to a checked address, or through the company's proxy."""

from __future__ import annotations

import socket
from dataclasses import dataclass
from typing import Any

from . import rules

CONNECT_SECONDS = 15
IDLE_SECONDS = 300
_LONGEST_ANSWER = 16 * 1024


class RefusedError(Exception):
    """The fence does not let this through."""


@dataclass(frozen=True)
class Destination:
    host: str
    port: int
    # What may be connected to. The host's own name, where the company's proxy is left to look it up.
    addresses: list[str]
    proxied: bool


class Dialer:
    def __init__(self, config: dict[str, Any]) -> None:
        self._allowed: list[str] = config["allowed"]
        self._proxy: dict[str, Any] | None = config["proxy"]
        self._no_proxy: list[str] = config["no_proxy"]

    def check(self, host: str, port: int) -> Destination:
        """The one lookup of the host. What is connected to later is what was checked here."""
        entry = rules.entry_for(self._allowed, host, port)
        if not entry:
            raise RefusedError
        host = rules.normal_name(host)
        proxied = bool(self._proxy) and not rules.bypasses(self._no_proxy, host)
        # Behind a company's proxy, outside names often do not resolve at all.
        if proxied and entry == host:
            return Destination(host, port, [host], proxied)
        found = dict.fromkeys(
            str(info[4][0]) for info in socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM)
        )
        if addresses := rules.decide(self._allowed, host, port, found):
            return Destination(host, port, sorted(addresses, key=lambda address: ":" in address), proxied)
        raise RefusedError

    def tunnel(self, destination: Destination) -> socket.socket:
        if not destination.proxied:
            return _connect(destination.addresses, destination.port)
        target = _authority(destination)
        headers = "".join(f"{name}: {value}\r\n" for name, value in self._proxy_headers().items())
        connection = self._to_proxy()
        try:
            connection.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{headers}\r\n".encode())
            if (status := _read_status(connection)) != "200":
                raise OSError(f"the company's proxy answered {status}")
        except OSError:
            connection.close()
            raise
        return connection

    def plain(self, destination: Destination) -> tuple[socket.socket, str, dict[str, str]]:
        """For a request without TLS: a connection, what goes before the path, and headers to add."""
        if not destination.proxied:
            return self.tunnel(destination), "", {}
        # Few proxies let CONNECT reach any port but 443.
        return self._to_proxy(), f"http://{_authority(destination)}", self._proxy_headers()

    def _to_proxy(self) -> socket.socket:
        assert self._proxy
        return _connect([self._proxy["host"]], self._proxy["port"])

    def _proxy_headers(self) -> dict[str, str]:
        authorization = self._proxy and self._proxy["authorization"]
        return {"Proxy-Authorization": authorization} if authorization else {}


def _authority(destination: Destination) -> str:
    address = destination.addresses[0]
    return f"[{address}]:{destination.port}" if ":" in address else f"{address}:{destination.port}"


def _connect(addresses: list[str], port: int) -> socket.socket:
    failures = []
    for address in addresses[:4]:
        try:
            connection = socket.create_connection((address, port), CONNECT_SECONDS)
        except OSError as error:
            failures.append(error)
            continue
        connection.settimeout(IDLE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    raise failures[0]


def _read_status(connection: socket.socket) -> str:
    """A byte at a time, so that nothing of the tunnel is taken."""
    answer = b""
    while not answer.endswith((b"\r\n\r\n", b"\n\n")):
        byte = connection.recv(1)
        if not byte or len(answer) > _LONGEST_ANSWER:
            raise OSError("the company's proxy gave no answer")
        answer += byte
    status = answer.partition(b" ")[2][:3]
    return status.decode() if status.isdigit() else "nonsense"
