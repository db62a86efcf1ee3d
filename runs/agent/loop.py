"""The agent loop. It keeps no state of its own: given the recorded turns, it goes on from the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Protocol

from policy import Role, UserError
from runs.agent.compaction import COMPACT_AT, LEAST_GAIN, READ_SHARE, Cut, choose_cut
from runs.agent.history import Entry, Notes, exchanges, shown_turns, ticket_for
from runs.agent.prompting import system_prompt
from runs.agent.repetition import find_loop
from runs.agent.toolbox import Step, Toolbox
from runs.agent.tools import CLOSING_TOOL
from runs.providers import ContextOverflowError, ModelRequest, Reply, Stop, ToolCall, UserTurn
from runs.providers.conversation import BYTES_PER_TOKEN

SUMMARISER = "summariser"
MAX_SPOKEN_ANSWER_CHARS = 20_000
MAX_CALLS_IN_A_TURN = 50
EDITS = ("apply_edit", "write_file", "delete_file", "move_file")
CUT_OFF = (
    "Not run: your reply was cut off at the token limit, so its calls may be incomplete. Send less at a "
    "time, for example several small apply_edit calls in place of one large write_file."
)


class StuckError(UserError):
    """The agent cannot be brought to end its stage."""


class Journal(Protocol):
    """Where the loop's turns are kept, and its model calls paid for."""

    # Each method that records a turn adds it here.
    entries: list[Entry]

    def context_window(self, role: str) -> int: ...

    def estimate(self, request: ModelRequest) -> int:
        """The request's input tokens."""

    def ask_model(self, request: ModelRequest, notes: Notes, *, turns_in_stage: int) -> None:
        """Checks the budget, makes the call and records the reply."""

    def record_compaction(
        self, request: ModelRequest | None, result: Callable[[Reply | None], tuple[UserTurn, Notes]]
    ) -> None:
        """Records the result of the summariser's reply, or of None where there is none to be had."""

    def record_messages(self) -> None:
        """Records the messages that people have sent, if any are waiting."""

    def record_step(self, step: Step) -> None: ...

    def record_answer(self, answer: UserTurn, steps: Sequence[Step], outcome: dict[str, Any] | None) -> None:
        """Records the turn together with its steps' edits, all or nothing."""


@dataclass
class Agent:
    toolbox: Toolbox
    journal: Journal
    # What the work is for, which tells a summariser what matters.
    task: str
    # Apart from the budget's own cap, which pauses the run.
    max_turns: int | None = None
    # The first steps of the last reply, where they were recorded before the work was interrupted.
    finished_steps: Sequence[Step] = ()
    # In place of the role's usual system prompt.
    system: str = ""

    def run(self) -> dict[str, Any]:
        """Returns the arguments of the call that ended the stage."""
        while True:
            last = self.journal.entries[-1].turn
            if isinstance(last, Reply):
                self.answer(last)
                continue
            # A message that came during the closing turn opens the stage again.
            self.journal.record_messages()
            if (outcome := self.journal.entries[-1].outcome) is not None:
                return outcome
            self.ask()

    def stage(self) -> list[Entry]:
        entries = self.journal.entries
        return [entry for entry in entries if entry.stage == entries[-1].stage]

    def ask(self) -> None:
        """Records a reply, or a compaction that makes room for one."""
        role, entries = self.toolbox.role, self.journal.entries
        turns_in_stage = len(exchanges(self.stage()))
        if self.max_turns is not None and turns_in_stage >= self.max_turns:
            raise StuckError(f"The {role} used its {self.max_turns} turns.")
        system, tools = self.system or system_prompt(role), self.toolbox.specs()
        preamble = "".join([system, *(tool.model_dump_json() for tool in tools)]).encode()
        turns, notes = self.shown(preamble)
        request = ModelRequest(system, tuple(turns), tools)

        # Between two replies, one compaction keeps the last turns and a second none. No third finds a cut.
        is_first = not compacted_since_reply(entries)
        size, window = self.journal.estimate(request), self.journal.context_window(role.value)
        if size > window * COMPACT_AT and is_first:
            cut = choose_cut(entries, window)
            if cut and cut.freed_tokens >= window * LEAST_GAIN:
                return self.compact(cut)
        try:
            return self.journal.ask_model(request, notes, turns_in_stage=turns_in_stage)
        except ContextOverflowError:
            # The true window is smaller than this request, whatever was configured.
            if (cut := choose_cut(entries, min(size, window), keep_tail=is_first)) is None:
                raise
        return self.compact(cut)

    def shown(self, preamble: bytes) -> tuple[list[UserTurn | Reply], Notes]:
        """The turns to send, and the notes for the reply to them."""
        notes = Notes(preamble=sha256(preamble).hexdigest()[:16])
        return shown_turns(self.journal.entries, notes.preamble, len(preamble) // BYTES_PER_TOKEN), notes

    def compact(self, cut: Cut) -> None:
        redactor = self.toolbox.redactor
        window = self.journal.context_window(SUMMARISER)
        request = cut.request(self.task, window, redactor) if cut.dropped else None
        self.journal.record_compaction(request, lambda reply: cut.result(reply, redactor))

    def answer(self, reply: Reply) -> None:
        role = self.toolbox.role
        if reply.stop == Stop.REFUSAL:
            raise StuckError(f"The model refused to act as {role}. Reword the task or use another model.")
        if role == Role.EXPLORER and reply.stop == Stop.END and reply.text.strip() and not reply.calls:
            spoken = self.toolbox.redactor.redact(reply.text.strip())[:MAX_SPOKEN_ANSWER_CHARS]
            self.journal.record_answer(UserTurn(), [], {"answer": spoken})
            return
        steps = self.run_calls(reply)
        outcome = next((step.outcome for step in steps if step.outcome is not None), None)
        answer = UserTurn(results=tuple(step.as_result() for step in steps), text=self.reminder(reply))
        if outcome is None:
            answer = self.with_last_call(self.with_nudge(reply, answer))
        self.journal.record_answer(answer, steps, outcome)

    def run_calls(self, reply: Reply) -> list[Step]:
        runnable = () if reply.stop == Stop.TOKEN_LIMIT else reply.calls[:MAX_CALLS_IN_A_TURN]
        tickets = {call.id: ticket_for(self.journal.entries, call.id) for call in runnable}
        steps, self.finished_steps = list(self.finished_steps), ()
        for call in runnable[len(steps) :]:
            self.toolbox.require_people(call, tickets[call.id])
        window = self.journal.context_window(self.toolbox.role.value)
        toolbox = replace(self.toolbox, read_chars=int(window * READ_SHARE) * BYTES_PER_TOKEN)
        for call in reply.calls[len(steps) :]:
            if refusal := self.reason_not_to_run(call, reply, steps):
                step = Step(call, lead=refusal, is_error=True)
            else:
                step = self.use(toolbox, call, tickets[call.id])
            if len(steps) <= MAX_CALLS_IN_A_TURN:
                self.journal.record_step(step)
            steps.append(step)
        return steps

    def use(self, toolbox: Toolbox, call: ToolCall, ticket: str) -> Step:
        return toolbox.use(call, ticket)

    def reason_not_to_run(self, call: ToolCall, reply: Reply, earlier: Sequence[Step]) -> str:
        if reply.stop == Stop.TOKEN_LIMIT:
            return CUT_OFF
        if len(earlier) >= MAX_CALLS_IN_A_TURN:
            return f"Not run: a turn may hold at most {MAX_CALLS_IN_A_TURN} calls."
        if any(step.outcome is not None for step in earlier):
            return "Not run: you had already ended your stage."
        failed = {step.call.name for step in earlier if step.is_error and not step.denial}
        if call.name in ("run_tests", "run_command") and failed.intersection(EDITS):
            return "Not run: an edit earlier in this turn failed. Send that edit again, with this call."
        is_closing = call.name == CLOSING_TOOL.get(self.toolbox.role)
        if is_closing and failed:
            return "Not run: an earlier call in this turn failed. Read its answer, then end your stage."
        if is_closing and any(other.name in ("ask_user", "explore") for other in reply.calls):
            return "Not run: you asked a question in this turn. Read its answer, then end your stage."
        return ""

    def reminder(self, reply: Reply) -> str:
        if reply.calls:
            return ""
        if reply.stop == Stop.TOKEN_LIMIT:
            fault = "Your reply was cut off at the token limit."
        else:
            fault = (
                "Your reply called no tool, and nobody reads it." if reply.text else "Your reply was empty."
            )
        return f"{fault} Go on with a tool, or call {CLOSING_TOOL[self.toolbox.role]} if you are done."

    def with_last_call(self, answer: UserTurn) -> UserTurn:
        if self.max_turns is None or len(exchanges(self.stage())) + 2 != self.max_turns:
            return answer
        warning = f"One turn is left. Call {CLOSING_TOOL[self.toolbox.role]} now, with what you have."
        return answer.model_copy(update={"text": f"{answer.text}\n{warning}".strip()})

    def with_nudge(self, reply: Reply, answer: UserTurn) -> UserTurn:
        # A person's message gives the agent a fresh start.
        stage = self.stage()
        start = max((at for at, entry in enumerate(stage) if entry.notes.is_message), default=0)
        loop = find_loop([*exchanges(stage[start:]), (reply, answer)])
        if loop is None:
            return answer
        if loop.must_stop:
            raise StuckError(
                f"The {self.toolbox.role} was stuck in a loop, {loop.description}, and a nudge did not help. "
                "Start a new run with a more specific task or a stronger model."
            )
        nudge = f"You are in a loop, {loop.description}. Do something else now, or the run will be stopped."
        return answer.model_copy(update={"text": f"{answer.text}\n{nudge}".strip()})


def compacted_since_reply(entries: Sequence[Entry]) -> bool:
    marks = [entry for entry in entries if entry.notes.compaction or isinstance(entry.turn, Reply)]
    return bool(marks) and marks[-1].notes.compaction is not None
