"""The agent loop. It keeps no state of its own: given the recorded turns, it goes on from the last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from policy import UserError
from runs.agent.prompting import system_prompt
from runs.agent.repetition import find_loop
from runs.agent.toolbox import Step, Toolbox
from runs.agent.tools import CLOSING_TOOL, tool_specs
from runs.providers import ModelRequest, Reply, Stop, ToolCall, UserTurn

MAX_CALLS_IN_A_TURN = 50
CUT_OFF = (
    "Not run: your reply was cut off at the token limit, so its calls may be incomplete. Send less at a "
    "time, for example several small apply_edit calls in place of one large write_file."
)


class StuckError(UserError):
    """The agent cannot be brought to end its stage."""


class Journal(Protocol):
    """Where the loop's turns are kept, and its model calls paid for."""

    def ask_model(self, request: ModelRequest, *, turns_in_stage: int) -> Reply:
        """Checks the budget, makes the call and records the reply."""

    def record_step(self, step: Step) -> None: ...

    def record_answer(self, answer: UserTurn, steps: Sequence[Step]) -> None:
        """Records the turn together with its steps' edits and outcome, all or nothing."""


@dataclass
class Agent:
    toolbox: Toolbox
    journal: Journal
    turns: list[UserTurn | Reply]
    # The position in `turns` of the message that opened this stage.
    stage_start: int

    def run(self) -> dict[str, Any]:
        """Returns the arguments of the call that ended the stage."""
        role = self.toolbox.role
        tools = tool_specs(role, with_commands=self.toolbox.offers_commands)
        while True:
            if isinstance(self.turns[-1], UserTurn):
                request = ModelRequest(system_prompt(role), tuple(self.turns), tools)
                self.turns.append(self.journal.ask_model(request, turns_in_stage=len(self.exchanges())))
            reply = self.turns[-1]
            assert isinstance(reply, Reply)
            if reply.stop == Stop.REFUSAL:
                raise StuckError(f"The model refused to act as {role}. Reword the task or use another model.")

            steps = self.run_calls(reply)
            outcome = next((step.outcome for step in steps if step.outcome is not None), None)
            answer = UserTurn(results=tuple(step.as_result() for step in steps), text=self.reminder(reply))
            if outcome is None:
                answer = self.with_nudge(reply, answer)
            self.journal.record_answer(answer, steps)
            self.turns.append(answer)
            if outcome is not None:
                return outcome

    def exchanges(self) -> list[tuple[Reply, UserTurn]]:
        stage = self.turns[self.stage_start + 1 :]
        return [
            (reply, answer)
            for reply, answer in zip(stage[::2], stage[1::2], strict=False)
            if isinstance(reply, Reply) and isinstance(answer, UserTurn)
        ]

    def run_calls(self, reply: Reply) -> list[Step]:
        if reply.stop != Stop.TOKEN_LIMIT:
            for call in reply.calls[:MAX_CALLS_IN_A_TURN]:
                self.toolbox.require_permission(call)
        steps: list[Step] = []
        for call in reply.calls:
            refusal = self.reason_not_to_run(call, reply, steps)
            step = Step(call, lead=refusal, is_error=True) if refusal else self.toolbox.use(call)
            if len(steps) <= MAX_CALLS_IN_A_TURN:
                self.journal.record_step(step)
            steps.append(step)
        return steps

    def reason_not_to_run(self, call: ToolCall, reply: Reply, earlier: Sequence[Step]) -> str:
        if reply.stop == Stop.TOKEN_LIMIT:
            return CUT_OFF
        if len(earlier) >= MAX_CALLS_IN_A_TURN:
            return f"Not run: a turn may hold at most {MAX_CALLS_IN_A_TURN} calls."
        if any(step.outcome is not None for step in earlier):
            return "Not run: you had already ended your stage."
        is_closing = call.name == CLOSING_TOOL[self.toolbox.role]
        if is_closing and any(step.is_error and not step.denial for step in earlier):
            return "Not run: an earlier call in this turn failed. Read its answer, then end your stage."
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

    def with_nudge(self, reply: Reply, answer: UserTurn) -> UserTurn:
        loop = find_loop([*self.exchanges(), (reply, answer)])
        if loop is None:
            return answer
        if loop.must_stop:
            raise StuckError(
                f"The {self.toolbox.role} was stuck in a loop, {loop.description}, and a nudge did not help. "
                "Start a new run with a more specific task or a stronger model."
            )
        nudge = f"You are in a loop, {loop.description}. Do something else now, or the run will be stopped."
        return answer.model_copy(update={"text": f"{answer.text}\n{nudge}".strip()})
