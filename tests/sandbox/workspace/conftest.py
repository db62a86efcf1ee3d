import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from policy import Policy
from sandbox.workspace import GitStore, Workspace
from tests.support.repositories import store_of


@pytest.fixture
def store(tmp_path):
    return GitStore(tmp_path / "store.git")


@pytest.fixture
def workspace_of(tmp_path):
    return lambda files, policy=None: Workspace(*store_of(tmp_path, files), policy or Policy())


class GitHandler(BaseHTTPRequestHandler):
    """Serves repositories through `git http-backend`, unless the test has set a fixed answer."""

    def do_GET(self):
        self.server.seen.append(self.headers.get("Authorization"))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = self.server.answer or self._ask_git(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def _ask_git(self, body):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if self.server.protocol_v2 else "",
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True)
        head, _, content = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, content

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts servers on loopback for the repositories in tmp_path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), GitHandler)
        server.root, server.seen, server.answer, server.protocol_v2 = tmp_path, [], None, True
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
