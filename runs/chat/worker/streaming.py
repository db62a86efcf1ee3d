"""Turns a reply under way into rows, a few a second."""

import time
from collections.abc import Sequence

from runs.chat import feed
from runs.chat.models import Chat
from runs.chat.worker.written_actions import end_of_prose
from runs.core.events import add_event
from runs.core.models import Event
from runs.pipeline.context import RunContext

BATCH_SECONDS = 0.18


class ReplyStream:
    def __init__(self, context: RunContext, chat: Chat, tools: Sequence[str] = ()) -> None:
        self.context = context
        self.chat = chat
        self.tools = tools
        self.begin()

    def begin(self) -> None:
        """Also ends what an earlier attempt, or a worker that died, left half written."""
        self.redactor = self.context.redactor.stream()
        self.taken, self.unwritten, self.written_at = 0, "", float("-inf")
        with self.context.writing() as run:
            feed.end_stream(run, feed.FAILED)
            self.chat.enter(Chat.Phase.THINKING)

    def show(self, text_so_far: str) -> None:
        if len(text_so_far) < self.taken:
            self.flush()
            self.begin()
        end = end_of_prose(text_so_far, self.taken, self.tools)
        self.unwritten += self.redactor.feed(text_so_far[self.taken : end])
        self.taken = end
        if time.monotonic() - self.written_at >= BATCH_SECONDS:
            self.flush()

    def flush(self) -> None:
        """Not what the redactor holds: half a secret would match no pattern."""
        if not self.unwritten.strip():
            return
        with self.context.writing() as run:
            is_first = self.chat.phase != Chat.Phase.WRITING
            add_event(run, Event.Kind.DELTA, self.unwritten.lstrip() if is_first else self.unwritten)
            if is_first:
                self.chat.enter(Chat.Phase.WRITING)
        self.unwritten, self.written_at = "", time.monotonic()
