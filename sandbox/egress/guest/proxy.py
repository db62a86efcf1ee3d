"""An HTTP proxy that lets package downloads through. It tells the worker what it refused, a line each."""

from __future__ import annotations

import errno
import http.client
import socket
import socketserver
import ssl
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from . import rules, tunnels
from .dialer import IDLE_SECONDS, Dialer, RefusedError
from .routes import Request, Route, routed

MOST_CONNECTIONS = 200
MOST_REPORTS = 20
_TLS_HANDSHAKE = b"\x16"
_CHUNK = 256 * 1024
_OUTAGE_STATUSES = (429, 500, 502, 503, 504)
# No others: a header can change which host, path or method a server acts on.
_REQUEST_HEADERS = (
    *("Accept", "Accept-Encoding", "Authorization", "Cache-Control", "Git-Protocol"),
    *("If-Modified-Since", "If-None-Match", "If-Range", "Range", "User-Agent"),
)
# No others: a cookie, for one, is as good as the password that earned it.
_RESPONSE_HEADERS = (
    *("Accept-Ranges", "Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Range"),
    *("Content-Type", "ETag", "Last-Modified", "Location", "Retry-After", "Vary", "WWW-Authenticate"),
)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, config: dict[str, Any], say: Callable[[str], None]) -> None:
        self.dialer = Dialer(config)
        self.routes = [
            Route(Request(**route["place"]), route["alone"], route["mirror"] and Request(**route["mirror"]))
            for route in config["routes"]
        ]
        self._config = config
        self._say = say
        self._said: dict[str, set[str]] = {}
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(MOST_CONNECTIONS)
        super().__init__((config["address"], config["port"]), Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """The proxy's other network is shared with strangers."""
        return ip_address(client_address[0]) in ip_network(self._config["clients"])

    def process_request(self, request: Any, client_address: Any) -> None:
        self._slots.acquire()
        super().process_request(request, client_address)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._slots.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A traceback could quote a password."""

    def report(self, kind: str, text: str) -> None:
        with self._lock:
            said = self._said.setdefault(kind, set())
            if text not in said and len(said) < MOST_REPORTS:
                said.add(text)
                self._say(f"{kind} {text}")

    def tls(self, *, serving: bool) -> ssl.SSLContext:
        """Made when first needed, since most installs need neither."""
        with self._lock:
            if serving not in self._contexts:
                config = self._config
                self._contexts[serving] = (
                    _serving(config["identity"]) if serving else _asking(config["trusted"])
                )
            return self._contexts[serving]


class Handler(BaseHTTPRequestHandler):
    """Answers CONNECT, GET and HEAD. What the proxy can read, it lets download and never upload."""

    server: Proxy
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS
    disable_nagle_algorithm = True
    # Unbuffered, so that what follows a CONNECT is still on the socket.
    rbufsize = 0
    # The scheme, host and port that a CONNECT has tied this connection to.
    _origin: tuple[str, str, int] | None = None

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line is the install's own text."""

    def do_CONNECT(self) -> None:
        self.close_connection = True
        host, _, digits = self.path.rpartition(":")
        if self._origin or not (digits.isascii() and digits.isdigit() and len(digits) <= 5):
            self._answer(400, "CONNECT takes HOST:PORT.")
            return
        name, port = rules.normal_name(host), int(digits)
        opened = any(route.serves("https", name, port) for route in self.server.routes)
        with self._explained(name, port):
            # Each request on an opened connection is checked by itself.
            destination = None if opened else self.server.dialer.check(name, port)
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            if self.connection.recv(1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
                # Some clients tunnel plain HTTP too.
                self._origin, self.close_connection = ("http", name, port), False
            elif destination is None:
                self.request = self.server.tls(serving=True).wrap_socket(self.connection, server_side=True)
                self.setup()
                self._origin, self.close_connection = ("https", name, port), False
            else:
                hello, asked = tunnels.read_hello(self.connection)
                # One address of a CDN serves many sites, and the hello says which is meant.
                if asked is None or rules.normal_name(asked or _if_address(name)) != name:
                    self.server.report("refused", _shown(rules.normal_name(asked or ""), port))
                    return
                with closing(self.server.dialer.tunnel(destination)) as server:
                    server.sendall(hello)
                    tunnels.relay(self.connection, server)

    def do_GET(self) -> None:
        try:
            request = self._request()
        except ValueError:
            self._answer(400, "This is not a request for a proxy.")
            return
        with self._explained(request.host, request.port):
            request = routed(self.server.routes, request)
            with closing(self._send(request)) as connection:
                self._pass_on(request, connection.getresponse())

    do_HEAD = do_GET

    def finish(self) -> None:
        super().finish()
        self.connection.close()

    def _request(self) -> Request:
        if self.headers.get("Content-Length", "0") != "0" or "Transfer-Encoding" in self.headers:
            raise ValueError
        if self._origin and self.path.startswith("/"):
            return Request(*self._origin, self.path)
        url = urlsplit(self.path)
        if self._origin or url.scheme != "http":
            raise ValueError
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        return Request("http", rules.normal_name(url.hostname or ""), url.port or 80, path)

    def _send(self, request: Request) -> http.client.HTTPConnection:
        dialer = self.server.dialer
        destination = dialer.check(request.host, request.port)
        headers = {
            # On one line, since servers disagree about folded ones.
            name: " ".join(self.headers[name].split())
            for name in _REQUEST_HEADERS
            if name in self.headers
        }
        headers.update(Host=request.authority, Connection="close")
        if request.authorization:
            headers["Authorization"] = request.authorization
        connection = http.client.HTTPConnection(request.host, request.port)
        # It must never make a connection of its own, which would look the name up again.
        connection.auto_open = False
        before_path = ""
        if request.scheme == "https":
            context = self.server.tls(serving=False)
            connection.sock = context.wrap_socket(dialer.tunnel(destination), server_hostname=request.host)
        else:
            connection.sock, before_path, for_proxy = dialer.plain(destination)
            headers.update(for_proxy)
        connection.request(self.command, before_path + request.path, headers=headers)
        return connection

    def _pass_on(self, request: Request, response: http.client.HTTPResponse) -> None:
        status = response.status
        if status == 407:
            raise OSError("the company's proxy answered 407")
        if status in _OUTAGE_STATUSES:
            self.server.report("away", _shown(request.host, request.port))
        if request.authorization and status >= 400:
            if status in (401, 403):
                self.server.report("problem", f"{request.host} did not accept the password ({status}).")
            # An error page may repeat the request.
            self._answer(status, f"{request.host} answered {status}.")
            return
        self.send_response_only(status)
        for name in _RESPONSE_HEADERS:
            if (value := response.getheader(name)) is not None:
                self.send_header(name, _without_credentials(value) if name == "Location" else value)
        bodiless = self.command == "HEAD" or status in (204, 304)
        length = response.getheader("Content-Length") if bodiless else response.length
        chunked = length is None and not bodiless
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
        elif length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        # From here on, a fault can only be told by hanging up.
        keep, self.close_connection = not self.close_connection, True
        with suppress(OSError, http.client.HTTPException):
            while data := response.read1(_CHUNK):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data) if chunked else data)
            if chunked:
                self.wfile.write(b"0\r\n\r\n")
            self.close_connection = not keep or bool(response.length)

    @contextmanager
    def _explained(self, host: str, port: int) -> Iterator[None]:
        shown = _shown(host, port)
        try:
            yield
        except RefusedError:
            self.server.report("refused", shown)
            self._answer(403, f"ForgeAI does not let installs reach {shown}")
        except (OSError, ValueError, http.client.HTTPException) as error:
            # Other errors quote what was sent or received.
            cause = str(error) if isinstance(error, OSError) else type(error).__name__
            self.server.report("problem", f"The connection to {shown} failed: {cause[:200]}")
            if _is_outage(error):
                self.server.report("away", shown)
            self._answer(502, f"ForgeAI could not reach {shown}")

    def _answer(self, status: int, text: str) -> None:
        """The text is the reason too, which is all that most clients show of a failed CONNECT."""
        body = f"{text}\n".encode()
        self.send_response_only(status, text)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _is_outage(error: Exception) -> bool:
    """A bad certificate, or a refusal by the company's proxy, does not mend itself."""
    unreachable = isinstance(error, OSError) and error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH)
    return unreachable or isinstance(error, (ConnectionError, socket.timeout, socket.gaierror))


def _shown(host: str, port: int) -> str:
    name = host[-100:] or "(no valid name)"
    return name if port in rules.USUAL_PORTS else f"{name}:{port}"


def _if_address(host: str) -> str:
    """A hello to an address names no server."""
    with suppress(ValueError):
        return str(ip_address(host))
    return ""


def _without_credentials(location: str) -> str:
    url = urlsplit(location)
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl() if "@" in url.netloc else location


def _serving(identity: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(identity)
        file.flush()
        context.load_cert_chain(file.name)
    return context


def _asking(trusted: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=trusted)
    return context


def main(config: dict[str, Any]) -> None:
    """Serves until the worker closes our input, as it does by dying too."""
    proxy = Proxy(config, lambda line: print(" ".join(line.split()), flush=True))
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    print("ready", flush=True)
    sys.stdin.read()
