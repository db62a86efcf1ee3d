"""TLS that the proxy passes on without opening it."""

from __future__ import annotations

import socket
import ssl
import threading
from contextlib import suppress

_LONGEST_HELLO = 64 * 1024
_CHUNK = 256 * 1024


def read_hello(client: socket.socket) -> tuple[bytes, str | None]:
    """What the client has sent, and the server that it asks for: empty for none, None if it is no hello.

    OpenSSL does the parsing, so a hello that is split or padded reads here as it will at the server.
    """
    names: list[str] = []

    def note_name(_connection: object, name: str | None, _context: object) -> None:
        names.append(name or "")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = note_name
    incoming = ssl.MemoryBIO()
    parser = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    hello = b""
    while not names and len(hello) < _LONGEST_HELLO and (data := client.recv(_LONGEST_HELLO)):
        hello += data
        incoming.write(data)
        try:
            parser.do_handshake()
        except ssl.SSLWantReadError:
            continue
        except ssl.SSLError:
            # With no certificate, every handshake fails once the name has been read.
            break
    return hello, names[0] if names else None


def relay(client: socket.socket, server: socket.socket) -> None:
    """Until the server has finished."""
    threading.Thread(target=_copy, args=(client, server), daemon=True).start()
    _copy(server, client)
    for end in (client, server):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    # A timeout leaves the other direction open: a client says nothing during a long download.
    with suppress(OSError):
        while data := source.recv(_CHUNK):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
