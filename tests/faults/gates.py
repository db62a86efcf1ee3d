"""What stands between a worker and its services, so that a test can hold a request or cut the line."""

import http.client
import os
import re
import socket
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.loopback_server import LoopbackServer
from tests.support.waiting import wait_until

LONGEST_HOLD_SECONDS = 600
HOP_HEADERS = ("transfer-encoding", "content-length", "connection")


class Hold:
    """Keeps the first request that comes to it, until the test lets that go on or drops it."""

    def __init__(self):
        self.reached, self.over, self.passed = threading.Event(), threading.Event(), threading.Event()
        self.dropped = False

    def keep(self):
        """Whether the request is to go on."""
        if self.reached.is_set():
            return True
        self.reached.set()
        return self.over.wait(LONGEST_HOLD_SECONDS) and not self.dropped

    def release(self):
        self.over.set()

    def drop(self):
        self.dropped = True
        self.over.set()

    def wait(self, what):
        wait_until(self.reached.is_set, what, 240)


class ForgeGate(LoopbackServer):
    """A proxy in front of a forge. While `away`, it hangs up on everybody."""

    def __init__(self, forge):
        self.forge, self.away, self.holds = forge, False, []

    def __exit__(self, *error):
        for _, _, hold in self.holds:
            hold.drop()
        super().__exit__(*error)

    def environment(self):
        given = self.forge.environment()
        return {name: value.replace(self.forge.url, self.url) for name, value in given.items()}

    def create_repository(self, name, files):
        return self.forge.create_repository(name, files).replace(self.forge.url, self.url)

    def hold(self, pattern, *, answered=False):
        """`pattern` is sought in "METHOD path". With `answered`, the forge acts and its answer is held."""
        self.holds.append((pattern, answered, Hold()))
        return self.holds[-1][-1]

    def answer(self, exchange):
        line = f"{exchange.command} {exchange.path}"
        holds = [(answered, hold) for pattern, answered, hold in self.holds if re.search(pattern, line)]
        if not self.away and all(hold.keep() for answered, hold in holds if not answered):
            reply = self.ask_forge(exchange)
            for _, hold in holds:
                if hold.over.is_set():
                    hold.passed.set()
            if all(hold.keep() for answered, hold in holds if answered):
                exchange.send(*reply)
                return
        exchange.close_connection = True

    def ask_forge(self, exchange):
        def kept(headers):
            return {name: value for name, value in headers.items() if name.lower() not in HOP_HEADERS}

        with closing(http.client.HTTPConnection(urlsplit(self.forge.url).netloc, timeout=120)) as connection:
            connection.request(exchange.command, exchange.path, exchange.body or None, kept(exchange.headers))
            reply = connection.getresponse()
            return reply.status, reply.read(), kept(reply.headers)


class DockerGate:
    """A socket of the test's own that leads to the daemon. Cutting it leaves the daemon alone."""

    def __init__(self):
        scheme, _, self.daemon = (os.environ.get("DOCKER_HOST") or "unix:///var/run/docker.sock").partition(
            "://"
        )
        self.usable = scheme == "unix"
        self.away, self.sockets = False, set()

    def __enter__(self):
        # A socket's path is limited to some 100 bytes, which pytest's folders can exceed.
        self.folder = tempfile.TemporaryDirectory(prefix="forgeai-gate-", dir="/tmp")
        path = Path(self.folder.name) / "docker.sock"
        self.url = f"unix://{path}"
        self.listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=128)
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()
        self.folder.cleanup()

    def cut(self):
        """Breaks the open connections. New ones work, unless it is `away`."""
        for each in self.sockets.copy():
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=self.listener.accept()[:1], daemon=True).start()

    def serve(self, client):
        with client, socket.socket(socket.AF_UNIX) as daemon:
            if self.away:
                return
            daemon.connect(self.daemon)
            self.sockets |= {client, daemon}
            answers = threading.Thread(target=relay, args=(daemon, client), daemon=True)
            answers.start()
            relay(client, daemon)
            answers.join()
            self.sockets -= {client, daemon}


def relay(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
