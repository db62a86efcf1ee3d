"""Answers "nothing new" to a run page's poll without Django, whose own answer costs many times as much.

All else comes from Django, which checks the session and the access each time. The gate speaks only to a
session that Django has lately let see that run.
"""

import hashlib
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

from forgeai.api.size_limit import Message, Receive, Send
from forgeai.console.polls.line import Line
from forgeai.console.polls.positions import Positions

Application = Callable[[dict[str, Any], Receive, Send], Awaitable[None]]
Viewer = tuple[bytes, int]

RUN_POLL = re.compile(r"/runs/([0-9]{1,18})/live")
OTHER_POLLS = re.compile(r"/|/activity|/workers|/chat/[0-9]{1,18}/live")
# How late an idle page may learn that its session has ended.
TRUST_SECONDS = 20


class PollGate:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.line = Line()
        self.positions = Positions()
        self.trusted_until: dict[Viewer, float] = {}

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        headers, of_run = dict(scope["headers"]), RUN_POLL.fullmatch(scope["path"])
        # One that sends a body could hold up the line by sending it slowly.
        is_plain = scope["method"] == "GET" and not {b"content-length", b"transfer-encoding"} & headers.keys()
        if not (is_plain and b"hx-request" in headers and (of_run or OTHER_POLLS.fullmatch(scope["path"]))):
            with self.line.ahead():
                return await self.application(scope, receive, send)

        if of_run:
            viewer = hashlib.sha256(headers.get(b"cookie", b"")).digest(), int(of_run[1])
            if await self.has_seen_all(viewer, scope["query_string"]):
                return await nothing_new(send)
            send = self.noting_access(viewer, send)
        if not await self.line.in_turn(lambda: self.application(scope, receive, send)):
            await nothing_new(send)
        return None

    async def has_seen_all(self, viewer: Viewer, query: bytes) -> bool:
        now = time.monotonic()
        if self.positions.is_stale:
            self.trusted_until = {who: until for who, until in self.trusted_until.items() if until > now}
        if self.trusted_until.get(viewer, 0) <= now:
            return False
        if self.positions.is_stale:
            self.positions.refresh({run_id for _, run_id in self.trusted_until})
        position, shown = await self.positions.of(viewer[1]), dict(parse_qsl(query.decode("latin-1")))
        return bool(position) and position == (number_in(shown.get("after", "")), shown.get("state"))

    def noting_access(self, viewer: Viewer, send: Send) -> Send:
        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                if message["status"] in (200, 204):
                    self.trusted_until[viewer] = time.monotonic() + TRUST_SECONDS
                else:
                    self.trusted_until.pop(viewer, None)
            await send(message)

        return noting


def number_in(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


async def nothing_new(send: Send) -> None:
    await send({"type": "http.response.start", "status": 204, "headers": [(b"cache-control", b"no-store")]})
    await send({"type": "http.response.body"})
