"""Open run pages that poll as htmx does: the address and the interval are those in the page's own poller.

They speak plain HTTP/1.1, since a client library would use more of the machine than the server does.
"""

import asyncio
import html
import random
import re
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

POLLER = re.compile(r'id="poller"[^>]* hx-get="([^"]+)"[^>]* hx-trigger="every (\d+)(m?s)"')
MARK = re.compile(r"mark-(\d+)-at-([\d.]+)\.")


@dataclass
class Viewer:
    port: int
    cookie: str
    run_id: int
    marks: list[int] = field(default_factory=list)
    lags: list[float] = field(default_factory=list)
    polls: int = 0
    streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def get(self, path: str, header: str = "") -> str:
        request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {self.cookie}\r\n{header}\r\n"
        for _ in range(2):
            reader, writer = self.streams = self.streams or await asyncio.open_connection(
                "127.0.0.1", self.port
            )
            try:
                writer.write(request.encode())
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            except (asyncio.IncompleteReadError, ConnectionError):
                # The server has closed an idle connection. A browser would open another too.
                writer.close()
                self.streams = None
                continue
            assert head.split()[1] in ("200", "204"), head
            length = re.search(r"content-length: (\d+)", head)
            return (await reader.readexactly(int(length[1]) if length else 0)).decode()
        raise ConnectionError(path)

    def show(self, text: str) -> None:
        for number, written_at in MARK.findall(text):
            self.marks.append(int(number))
            self.lags.append(time.time() - float(written_at))
        if poller := POLLER.search(text):
            self.address = html.unescape(poller[1])
            self.interval = int(poller[2]) / (1000 if poller[3] == "ms" else 1)

    async def poll(self, is_open: asyncio.Event) -> None:
        while await is_open.wait():
            await asyncio.sleep(random.random())
            while is_open.is_set():
                self.show(await self.get(self.address, "HX-Request: true\r\n"))
                self.polls += 1
                await asyncio.sleep(self.interval)


def view(viewers: list[Viewer], orders: Connection) -> None:
    """A process. It answers each order with the polls and lags since the last, and each page's marks."""

    async def obey() -> None:
        for viewer in viewers:
            viewer.show(await viewer.get(f"/runs/{viewer.run_id}"))
        is_open = asyncio.Event()
        async with asyncio.TaskGroup() as pages:
            for viewer in viewers:
                pages.create_task(viewer.poll(is_open))
            while True:
                is_open.set() if await asyncio.to_thread(orders.recv) else is_open.clear()
                lags = [lag for viewer in viewers for lag in viewer.lags]
                orders.send((sum(each.polls for each in viewers), lags, [each.marks for each in viewers]))
                for viewer in viewers:
                    viewer.polls, viewer.lags = 0, []

    asyncio.run(obey())
