"""Servers for the fence's tests. This file also runs in a container, on the standard library alone."""

import io
import json
import os
import socket
import ssl
import sys
import tempfile
import threading
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def wheel(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        info = f"{name}-1.dist-info"
        files.writestr(f"{name}.py", f"NAME = {name!r}\n")
        files.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        files.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        files.writestr(f"{info}/RECORD", "")
    return archive.getvalue()


class Recording(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        self.server.seen.append({"line": f"{self.command} {self.path}", **self.headers})

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Content-Type": "text/html", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)


class Index(Recording):
    """Has a package of every name. What is under /private wants the server's `authorization`."""

    def do_GET(self):
        given = self.headers.get("Authorization", "")
        folder, _, name = self.path.rstrip("/").rpartition("/")
        if self.path.startswith("/private") and given != self.server.authorization:
            self.answer(401, f"{given} is wrong".encode())
        elif name == "moved":
            self.answer(302, Location="https://me:hunter2@files.test/a", Set_Cookie="session=hunter2")
        elif name == "stream":
            self.log_message()
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + bytes(600_000))
            self.close_connection = True
        elif name.endswith(".whl"):
            self.answer(200, wheel(name.partition("-")[0]))
        elif folder.endswith("/simple"):
            link = f"https://{self.headers['Host']}{folder.removesuffix('simple')}files/{name}-1-py3-none-any.whl"
            self.answer(200, f'<!DOCTYPE html><a href="{link}">{name}</a>'.encode())
        else:
            self.answer(200, b"hello")

    do_PUT = do_GET


class CompanyProxy(Recording):
    """Whatever host is asked for, it goes to that port on loopback."""

    def parse_request(self):
        if not super().parse_request():
            return False
        if self.headers.get("Proxy-Authorization") != self.server.authorization:
            self.answer(407)
            return False
        return True

    def do_GET(self):
        self.answer(200, b"fetched " + self.path.encode())

    def do_CONNECT(self):
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", urlsplit(f"//{self.path}").port)) as far:
            self.answer(200)
            threading.Thread(target=copy, args=(self.connection, far), daemon=True).start()
            copy(far, self.connection)


def copy(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Server(ThreadingHTTPServer):
    def __init__(self, handler, address=("127.0.0.1", 0), *, identity="", authorization=""):
        super().__init__(address, handler)
        self.seen, self.connections, self.authorization = [], 0, authorization
        self.port = self.server_address[1]
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            with tempfile.NamedTemporaryFile("w") as file:
                file.write(identity)
                file.flush()
                context.load_cert_chain(file.name)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        # Not the base class's, which looks up its own name.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass


if __name__ == "__main__":
    given = json.loads(os.environ["GIVEN"])
    Recording.log_message = lambda self, *_: print(self.headers["Host"], self.path, flush=True)
    Server(Index, ("0.0.0.0", 443), **given)
    Server(Index, ("0.0.0.0", 80))
    print("ready", flush=True)
    threading.Event().wait(float(sys.argv[1]))
