"""Keeps an agent's turns and edits in the database as they happen, and pays for its model calls."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import structlog
from django.db.models import QuerySet

from policy import OutageError, Role, UserError
from runs.agent.compaction import is_summary
from runs.agent.history import Entry, Notes
from runs.agent.loop import SUMMARISER
from runs.agent.prompting import render
from runs.agent.toolbox import OUR_SECRET, Step
from runs.budgets import caps
from runs.budgets.models import Budget
from runs.core.events import add_event
from runs.core.models import Event, Run, Turn
from runs.metrics.recording import count_denied_call
from runs.pipeline import model_choice, unfinished_turns
from runs.pipeline.context import RunContext
from runs.pipeline.denials import record_denial
from runs.pipeline.model_calls import call_model, estimated_input
from runs.pipeline.people import deliver_messages, has_waiting_message
from runs.pipeline.stored_edits import save_edits
from runs.providers import TURN, ModelRequest, Reply, UserTurn
from runs.statements import Prepared, increase, insert
from sandbox.workspace import Workspace

# Only these can act on a message. One that comes during a review waits for the coder.
LISTENERS = (Role.PLANNER, Role.CODER, Role.MANAGER)
EDITORS = (Role.CODER, Role.CHAT)

log = structlog.get_logger()


class DatabaseJournal:
    def __init__(self, context: RunContext, role: Role, conversation: str, workspace: Workspace) -> None:
        self.context = context
        self.role = role
        self.conversation = conversation
        self.workspace = workspace
        self.entries = self.load(Turn.objects.filter(run=context.run, conversation=conversation))
        # Of the turn that is being answered.
        self.steps: list[Step] = []
        if role in EDITORS and self.entries and isinstance(last := self.entries[-1].turn, Reply):
            self.steps = unfinished_turns.load(context.run, last)

    def load(self, turns: QuerySet[Turn]) -> list[Entry]:
        return [entry_of(row) for row in turns.order_by("number")]

    def must_not_repeat(self, step: Step) -> bool:
        return is_command(step)

    def context_window(self, role: str) -> int:
        return model_choice.context_window(self.context.run, role)

    def estimate(self, request: ModelRequest) -> int:
        return estimated_input(request)

    def record_opening(self, turn: UserTurn, *, assignment: str = "") -> None:
        if assignment:
            turn = turn.model_copy(update={"text": f"{turn.text}\n\n{assignment}".lstrip()})
        with self.context.writing() as run:
            entry = self.store(run, turn, Notes(assignment_chars=len(assignment)))
        self.entries.append(entry)

    def record_messages(self) -> None:
        if self.role not in LISTENERS or not has_waiting_message(self.context.run):
            return
        redactor = self.context.redactor
        with self.context.writing() as run:
            messages = deliver_messages(run, self.conversation)
            parts = [render("message", redactor, text=f"{each.author}: {each.text}") for each in messages]
            if self.entries[-1].outcome is not None:
                parts.append(render("stage_reopened", redactor))
            entry = self.store(run, UserTurn(text="\n\n".join(parts)), Notes(is_message=True))
        self.entries.append(entry)

    def ask_model(self, request: ModelRequest, notes: Notes, *, turns_in_stage: int) -> None:
        caps.check_effort(caps.budget_by_id(self.context.run.budget_id), turns_in_stage=turns_in_stage)

        def record(run: Run, reply: Reply) -> Entry:
            if reply.text.strip():
                add_event(run, Event.Kind.MESSAGE, reply.text.strip(), role=self.role.value)
            return self.store(run, reply, notes)

        self.entries.append(call_model(self.context, self.role.value, request, record))

    def record_compaction(
        self, request: ModelRequest | None, result: Callable[[Reply | None], tuple[UserTurn, Notes]]
    ) -> None:
        def record(run: Run, reply: Reply | None) -> Entry:
            if request is None:
                what = "its last results were shortened"
            elif reply and is_summary(reply):
                what = "its older turns were summarised"
            else:
                what = "its older turns were cut, since no summary could be had"
            add_event(run, Event.Kind.NOTE, f"The {self.role}'s conversation grew long, so {what}.")
            return self.store(run, *result(reply))

        if request is not None:
            self.context.check_time()
            try:
                self.entries.append(call_model(self.context, SUMMARISER, request, record))
                return
            except (UserError, OutageError) as error:
                log.warning("no summary", error=str(error))
        with self.context.writing() as run:
            entry = record(run, None)
        self.entries.append(entry)

    def record_step(self, step: Step) -> None:
        tool = step.call.name[:100]
        text = f"{tool} {subject_of(step.arguments)}".strip()
        about: dict[str, Any] = {"role": self.role.value, "tool": tool, "arguments": step.arguments}
        with self.context.writing() as run:
            if step.denial:
                record_denial(run, text, step.denial, **about)
                count_denied_call(tool)
            self.show_step(run, step, text, about)
            for path, decision in step.refused:
                record_denial(run, f"{tool} changed {path}", decision, **about)
            self.steps.append(step)
            if self.must_not_repeat(step):
                unfinished_turns.save(run, self.steps, self.workspace.tree)

    def show_step(self, run: Run, step: Step, text: str, about: dict[str, Any]) -> None:
        if not step.denial:
            result = step.content or step.lead
            add_event(run, Event.Kind.TOOL, text, result=result, is_error=step.is_error, **about)

    def record_answer(self, answer: UserTurn, steps: Sequence[Step], outcome: dict[str, Any] | None) -> None:
        notes = Notes(keep="\n\n".join(step.keep for step in steps if step.keep))
        with self.context.writing() as run:
            entry = self.store(run, answer, notes, outcome)
            if edits := [edit for step in steps for edit in step.edits]:
                save_edits(run, edits, self.workspace.tree)
            if any(map(self.must_not_repeat, steps)):
                unfinished_turns.forget(run)
            if run.outages or run.lost_workers:
                run.outages = run.lost_workers = 0
                run.save(update_fields=["outages", "lost_workers"])
            increase(Budget, run.budget_id, "steps", max(len(steps), 1))
        self.steps = []
        self.entries.append(entry)

    def store(
        self, run: Run, turn: UserTurn | Reply, notes: Notes, outcome: dict[str, Any] | None = None
    ) -> Entry:
        # Patterns are left alone here: a call must run as it was written, and signed blocks stay exact.
        body = self.context.redactor.redact_registered(json.dumps(turn.model_dump()), marker=OUR_SECRET)
        [(last,)] = last_turn(run.pk, self.conversation) or [(-1,)]
        row = Turn(
            run_id=run.pk,
            conversation=self.conversation,
            number=last + 1,
            stage=run.stage,
            body=body,
            outcome=outcome,
            notes=notes.model_dump(exclude_defaults=True),
        )
        insert(row)
        return entry_of(row)


@Prepared
def last_turn(run_id: int, conversation: str) -> "QuerySet[Turn, tuple[int]]":
    turns = Turn.objects.filter(run=run_id, conversation=conversation)
    return turns.order_by("-number").values_list("number")[:1]


def is_command(step: Step) -> bool:
    return step.call.name == "run_command" and not step.is_error


def entry_of(row: Turn) -> Entry:
    return Entry(turn_of(row), row.stage, Notes.model_validate(row.notes), row.outcome)


def turn_of(row: Turn) -> UserTurn | Reply:
    return TURN.validate_python(json.loads(row.body))


def subject_of(arguments: dict[str, Any]) -> str:
    names = ("command", "pattern", "path", "paths", "to", "selectors", "question")
    subjects = [arguments[name] for name in names if arguments.get(name)]
    return " ".join(" ".join(map(str, item)) if isinstance(item, list) else str(item) for item in subjects)
