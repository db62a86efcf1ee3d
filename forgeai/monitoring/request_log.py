"""Gives each request an id, and the log one line for it."""

import logging
import re
import secrets
import time
from dataclasses import dataclass
from typing import Any

import structlog

from forgeai.api.size_limit import Message, Receive, Send
from forgeai.console.polls.gate import Application
from forgeai.logs import REQUEST_LOGGER

HEADER = b"x-request-id"
WELL_FORMED = re.compile(rb"[A-Za-z0-9._:=-]{1,64}")
RUN_PATH = re.compile(r"(?:/api/v1)?/runs/([0-9]{1,18})(?:/|$)")
LONGEST_PATH = 1000

log = structlog.get_logger(REQUEST_LOGGER)


@dataclass
class RequestLog:
    application: Application

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        given = dict(scope["headers"]).get(HEADER, b"")
        request_id = given.decode() if WELL_FORMED.fullmatch(given) else secrets.token_hex(12)
        run = {"run": int(found[1])} if (found := RUN_PATH.match(scope["path"])) else {}
        started, status = time.monotonic(), None

        async def with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message["headers"], (HEADER, request_id.encode())]}
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id, **run):
            try:
                return await self.application(scope, receive, with_id)
            finally:
                # Each open page asks every second, and mostly hears that nothing is new.
                level = logging.DEBUG if status == 204 and scope["method"] == "GET" else logging.INFO
                if logging.getLogger(REQUEST_LOGGER).isEnabledFor(level):
                    # No query and no header: either may hold a credential. Nor half a path, since the
                    # redaction would not know half a secret.
                    path = scope["path"] if len(scope["path"]) <= LONGEST_PATH else "(too long)"
                    took = round((time.monotonic() - started) * 1000, 1)
                    log.log(level, "request", method=scope["method"], path=path, status=status, ms=took)
