import io
import json
import sys
from contextlib import closing

import pytest

from forgeai.client.connection import Connection
from forgeai.client.decisions import decide_pause
from forgeai.client.screen import Screen
from tests.support.loopback_server import LoopbackServer

SKIPPED = {"line": 1, "title": "One", "state": "failed", "note": "No.", "is_skipped": True}
FAILED = {"line": 3, "title": "Two", "state": "failed", "note": "No.", "is_skipped": False}


class Paused(LoopbackServer):
    def __init__(self, tasks):
        self.tasks, self.posted = tasks, []

    def answer(self, exchange):
        if exchange.command == "POST":
            self.posted.append((exchange.path.removeprefix("/api/v1/runs/1/"), json.loads(exchange.body)))
            exchange.send(200, {})
        else:
            exchange.send(200 if self.tasks else 409, {"tasks": self.tasks})


@pytest.mark.parametrize(
    ("tasks", "typed", "posted"),
    [
        ([SKIPPED, FAILED], "s\n", ("plan/skip", {"line": 3})),
        ([FAILED], "r\nUse plus\n", ("resume", {"comment": "Use plus"})),
        ([SKIPPED], "s\nr\n", ("resume", {})),
        ([], "s\nr\n", ("resume", {})),
    ],
)
def test_only_the_failed_task_that_was_shown_can_be_skipped(monkeypatch, tasks, typed, posted):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    with Paused(tasks) as server, closing(Connection(server.url, "token", print)) as connection:
        assert decide_pause(connection, Screen(), "/runs/1", {"plan_file": "plans/a.md"})
    assert server.posted == [posted]
