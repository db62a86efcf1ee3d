"""The agent loop as a chat needs it: a reply with no call ends the turn, and edits wait for their cards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from runs.agent.history import Entry, Notes, tokens_in
from runs.agent.loop import Agent
from runs.agent.toolbox import Step, Toolbox
from runs.chat.worker.cards import Desk
from runs.chat.worker.journal import ChatJournal
from runs.providers import Reply, ToolCall, Usage, UserTurn
from runs.providers.conversation import BYTES_PER_TOKEN


@dataclass(kw_only=True)
class ChatAgent(Agent):
    journal: ChatJournal
    desk: Desk

    def run(self) -> dict[str, Any]:
        while True:
            last = self.journal.entries[-1].turn
            if isinstance(last, UserTurn):
                self.ask()
            elif last.calls and self.toolbox.specs():
                self.answer(last)
            else:
                return {}

    def stage(self) -> list[Entry]:
        """All since the latest message."""
        entries = self.journal.entries
        return entries[max((at for at, entry in enumerate(entries) if entry.notes.is_message), default=0) :]

    def shown(self, preamble: bytes) -> tuple[list[UserTurn | Reply], Notes]:
        # Each message may change which turns are sent, so what was signed before it no longer holds.
        turns, notes = super().shown(b"%s%d" % (preamble, self.journal.message_number))
        if not self.toolbox.specs():
            turns = list(as_plain_text(turns))
        if not any(isinstance(entry.turn, Reply) for entry in self.stage()):
            turns = recounted(turns, len(preamble) // BYTES_PER_TOKEN)
        return turns, notes

    def use(self, toolbox: Toolbox, call: ToolCall, ticket: str) -> Step:
        step, self.journal.settlement = self.desk.use(toolbox, call, ticket)
        return step


def as_plain_text(turns: Sequence[UserTurn | Reply]) -> Iterator[UserTurn | Reply]:
    """Providers refuse calls in a request that offers no tools. What the calls found is still of use."""
    names: dict[str, str] = {}
    for turn in turns:
        if isinstance(turn, Reply):
            names = {call.id: call.name for call in turn.calls}
            if turn.text.strip():
                yield turn.model_copy(update={"calls": (), "blocks": ()})
        else:
            known = (result for result in turn.results if names.get(result.call_id, "").isidentifier())
            told = [f"In Agent mode, {names[result.call_id]} gave:\n{result.content}" for result in known]
            if text := "\n\n".join(filter(None, [*told, turn.text])):
                yield UserTurn(text=text)


def recounted(turns: list[UserTurn | Reply], preamble_tokens: int) -> list[UserTurn | Reply]:
    """The last reply's count was of turns that may no longer be sent."""
    for at in reversed(range(len(turns))):
        if isinstance(turns[at], Reply):
            usage = Usage(input_tokens=preamble_tokens + tokens_in(turns[: at + 1]))
            return [*turns[:at], turns[at].model_copy(update={"usage": usage}), *turns[at + 1 :]]
    return turns
