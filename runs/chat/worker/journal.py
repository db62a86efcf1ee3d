"""A chat's turns: only those that are sent again are read, and replies are shown as they come."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from policy import OutageError, Role, UserError
from runs.agent.compaction import is_summary
from runs.agent.history import Entry, Notes
from runs.agent.loop import SUMMARISER
from runs.agent.prompting import prompt_text
from runs.agent.toolbox import Step
from runs.budgets import caps
from runs.chat import feed
from runs.chat.models import Chat
from runs.chat.worker.cards import Settlement
from runs.chat.worker.streaming import ReplyStream
from runs.chat.worker.written_actions import NOT_TAKEN, holds_action
from runs.core.events import add_event
from runs.core.models import Event, Run, Turn
from runs.pipeline.context import RunContext
from runs.pipeline.journal import DatabaseJournal, entry_of
from runs.pipeline.model_calls import call_model
from runs.providers import ModelRequest, Reply, Stop, UserTurn
from sandbox.workspace import Workspace

ENDINGS: dict[Stop, str] = {Stop.TOKEN_LIMIT: "cut_off", Stop.REFUSAL: "refused"}
SUMMARISED = "The conversation was summarised. The model now sees the summary in place of the earlier turns."
NO_SUMMARY = (
    "The model gave no summary of the conversation, so nothing was changed. "
    "Try again, choose another model, or send fewer turns again."
)

Result = Callable[[Reply | None], tuple[UserTurn, Notes]]


class ChatJournal(DatabaseJournal):
    def __init__(self, context: RunContext, chat: Chat, workspace: Workspace) -> None:
        self.chat = chat
        # How many turns lie between the opening and the first that is sent again.
        self.left_out = 0
        # The number of the turn that holds the latest message.
        self.message_number = 0
        # Of the step that is recorded next.
        self.settlement: Settlement | None = None
        super().__init__(context, Role.CHAT, "chat", workspace)

    def load(self, turns: QuerySet[Turn]) -> list[Entry]:
        messages = turns.filter(notes__is_message=True).order_by("-number").values_list("number", flat=True)
        if numbers := list(messages[: self.chat.turns_resent + 1]):
            self.message_number, self.left_out = numbers[0], numbers[-1] - 1
        entries = []
        for row in turns.exclude(number__range=(1, self.left_out)).order_by("number"):
            entry = entry_of(row)
            notes = shifted(entry.notes, -self.left_out)
            # A compaction keeps a message word for word, which only the latest needs.
            notes.is_message = notes.is_message and row.number == self.message_number
            entries.append(replace(entry, notes=notes))
        return entries

    def store(
        self, run: Run, turn: UserTurn | Reply, notes: Notes, outcome: dict[str, Any] | None = None
    ) -> Entry:
        return replace(super().store(run, turn, shifted(notes, self.left_out), outcome), notes=notes)

    def ask_model(self, request: ModelRequest, notes: Notes, *, turns_in_stage: int) -> None:
        caps.check_effort(caps.budget_by_id(self.context.run.budget_id), turns_in_stage=turns_in_stage)
        window, tools = self.context_window(self.role.value), [tool.name for tool in request.tools]

        def record(run: Run, reply: Reply) -> Entry:
            ending = ENDINGS.get(reply.stop, "complete")
            feed.add_reply(run, reply.text.strip(), ending=ending, stats=self.stats_of(reply, window))
            if reply.calls:
                self.chat.enter(Chat.Phase.WORKING)
            elif reply.tools_in_prompt and holds_action(reply.text, tools):
                add_event(run, Event.Kind.NOTE, NOT_TAKEN)
            return self.store(run, reply, notes)

        stream = ReplyStream(self.context, self.chat, tools)
        try:
            self.entries.append(call_model(self.context, self.role.value, request, record, stream.show))
        except (OutageError, UserError):
            stream.flush()
            raise

    def stats_of(self, reply: Reply, window: int) -> dict[str, Any]:
        usage, speed = reply.usage, reply.tokens_per_second
        return {
            "model": reply.model or self.context.run.model,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "context_window": window,
            "context_share": round((usage.input_tokens + usage.output_tokens) / window, 4),
            "tokens_per_second": speed and round(speed, 1),
            "seconds": round(reply.timing.seconds, 2) if reply.timing else 0,
        }

    def record_compaction(self, request: ModelRequest | None, result: Result) -> None:
        """A run can do without its older turns. Here they are what the person said, so none is just cut."""
        if request is None:
            super().record_compaction(None, result)
            return

        def record(run: Run, reply: Reply) -> Entry | None:
            if not is_summary(reply):
                return None
            add_event(run, Event.Kind.NOTE, SUMMARISED)
            if self.chat.work == Chat.Work.COMPACT:
                feed.come_to_rest(run, self.chat)
            return self.store(run, *result(reply))

        self.context.check_time()
        with self.context.writing():
            self.chat.enter(Chat.Phase.COMPACTING)
        request = replace(request, system=prompt_text("chat_summariser"))
        if (entry := call_model(self.context, SUMMARISER, request, record)) is None:
            raise UserError(NO_SUMMARY)
        self.entries.append(entry)

    def must_not_repeat(self, step: Step) -> bool:
        """A card can interrupt the turn after any step."""
        return True

    def show_step(self, run: Run, step: Step, text: str, about: dict[str, Any]) -> None:
        settlement, self.settlement = self.settlement, None
        if settlement:
            settlement.save(run, self.chat, step)
        else:
            super().show_step(run, step, text, about)


def shifted(notes: Notes, by: int) -> Notes:
    """A stored compaction counts all turns, and the loop only those that it is given."""
    if notes.compaction is None:
        return notes
    compaction = notes.compaction.model_copy(update={"tail_start": max(notes.compaction.tail_start + by, 1)})
    return notes.model_copy(update={"compaction": compaction})
