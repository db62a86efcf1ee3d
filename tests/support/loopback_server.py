"""The HTTP server under the stand-ins for hosted services."""

import json
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner.connections += 1
        with suppress(ConnectionError):
            super().handle()

    def dispatch(self):
        self.body = self._read_body()
        self.server.owner.answer(self)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = dispatch

    def send(self, status, body, headers=None):
        if not isinstance(body, bytes):
            body = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.start(status, {"content-length": len(body), **(headers or {})})
        self.wfile.write(body)

    def start(self, status, headers):
        self.send_response(status)
        given = {name.lower(): value for name, value in headers.items()}
        for name, value in {"content-type": "application/json", **given}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass

    def _read_body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)


class Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def shutdown(self):
        # On Linux this wakes the loop, which therefore need not look a hundred times a second.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        super().shutdown()


class LoopbackServer:
    """A context manager. Subclasses give `answer(exchange)`."""

    tls = None

    def __enter__(self):
        self.connections = 0
        self.closing = threading.Event()
        self._listener = Listener(("127.0.0.1", 0), Exchange)
        self._listener.owner = self
        if self.tls:
            self._listener.socket = self.tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.2,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._listener.shutdown()
        self._listener.server_close()


class CannedServer(LoopbackServer):
    """Gives every request the same answer, and keeps the headers that it saw."""

    def __init__(self, status=200, body=b"{}", headers=None):
        self._answer = (status, body, headers)
        self.requests = []

    def answer(self, exchange):
        self.requests.append(exchange.headers)
        exchange.send(*self._answer)


def self_signed(server, folder):
    """Makes the server speak HTTPS, with a certificate that it writes to `folder`/certificate.pem."""
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    return server
