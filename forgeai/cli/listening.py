"""The web server's socket, and the names by which people reach it."""

import errno
import ipaddress
import socket
from contextlib import suppress

from policy import UserError


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UserError(f"--host: {host!r} is not an address or a known name. Try 127.0.0.1.") from None
    # IPv4 first, where a name has both kinds.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise UserError(explain_refusal(error, host, port)) from None
    # asyncio leaves this off for a socket that it did not make, which delays each reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def explain_refusal(error: OSError, host: str, port: int) -> str:
    if error.errno == errno.EADDRINUSE:
        return (
            f"Port {port} is in use on {host}. Stop the program that has it, or choose another with --port."
        )
    if error.errno == errno.EACCES:
        return f"You may not listen on port {port}. Choose one above 1023 with --port."
    return f"Cannot listen on {host}: {error.strerror}. Give --host one of this machine's addresses."


def bound_address(listener: socket.socket) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    return ipaddress.ip_address(listener.getsockname()[0])


def own_address(listener: socket.socket) -> str:
    """Where this machine reaches the listener."""
    address = bound_address(listener)
    if address.is_unspecified:
        return "127.0.0.1" if address.version == 4 else "::1"
    return str(address)


def own_url(listener: socket.socket) -> str:
    return f"http://{as_url_host(own_address(listener))}:{listener.getsockname()[1]}"


def host_names(listener: socket.socket, host: str) -> list[str]:
    """The Host headers that people will send, as far as this machine can tell."""
    address = bound_address(listener)
    names = [] if address.is_unspecified else [host.strip("[]"), str(address)]
    if not address.is_loopback:
        names.append(socket.gethostname())
    if address.is_unspecified:
        with suppress(OSError, UnicodeError):
            names += [str(entry[4][0]) for entry in socket.getaddrinfo(names[0], None, listener.family)]
    return list(dict.fromkeys(as_url_host(name.lower()) for name in names if "%" not in name))


def as_url_host(name: str) -> str:
    return f"[{name}]" if ":" in name else name
