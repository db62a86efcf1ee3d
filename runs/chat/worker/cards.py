"""Puts a card before each edit and command. A call is first rehearsed, to learn what it would do."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NoReturn

from policy import REDACTED, printable_path
from runs.agent.commands import Permission
from runs.agent.loop import EDITS
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import KEY_LINE, Step, Toolbox
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.chat import feed
from runs.chat.actions.cards import fingerprint
from runs.chat.models import Card, Chat, EarlierFile
from runs.chat.worker.diffs import readable_diff
from runs.chat.worker.edits import WholeChange
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import move
from runs.pipeline.bench import NO_TEST_COMMAND, SandboxBench
from runs.pipeline.context import RunContext
from runs.pipeline.stored_edits import edits_between
from runs.providers import ToolCall
from sandbox.workspace import FileEdit, Workspace

COMMANDS = ("run_tests", "run_command")
MAX_DIFF_CHARS = 500_000
VERBS = {"apply_edit": "Edit", "write_file": "Write", "delete_file": "Delete", "move_file": "Move"}
SKIPPED = "The person skipped this, so nothing was done. Do not send it again unless they ask."
NOT_CARRIED_OUT = "Error: this could not be carried out, so nothing was done."
TOO_LONG = f"Not done: its diff has over {MAX_DIFF_CHARS:,} characters, too many to show. Change less."
HOLDS_SECRET = (
    "Not done: a person could not be shown all of it, since a part looks like a secret. Leave that out."
)


class CardWaitsError(Exception):
    """The chat has left the worker, and comes back with the answer."""


class WouldRunError(Exception):
    def __init__(self, title: str, command: str, *, models_part: str) -> None:
        self.title = title
        self.command = command
        # An admin's test command may hold a secret, which is blanked. What the model adds must be seen whole.
        self.models_part = models_part


class CardBench(SandboxBench):
    def permission_for(self, call_id: str) -> Permission:
        """The card is the permission: `Desk` lets no command get here without one."""
        return Permission(granted=True, comment="")


class Rehearsal(CardBench):
    def run_tests(self, tree: str, selectors: Sequence[str]) -> NoReturn:
        chosen = [(project, own) for project, own in self.chosen_by(tree, selectors) if project.has_tests]
        lines = [f"{project.recipe.test_command} {shlex.join(own)}".strip() for project, own in chosen]
        raise WouldRunError("Run the tests", "\n".join(lines), models_part=shlex.join(selectors))

    def run_command(self, tree: str, command: str, project: str) -> NoReturn:
        title = f"Run a command in {project}" if project else "Run a command"
        raise WouldRunError(title, command, models_part=command)


@dataclass(frozen=True)
class Settlement:
    """How a card ended. It is saved together with the step and its edits, so that none is applied twice."""

    card: Card
    status: Card.Status
    earlier_files: Sequence[FileEdit] = ()
    change: WholeChange | None = None

    def save(self, run: Run, chat: Chat, step: Step) -> None:
        card = self.card
        if card.status != Card.Status.ACCEPTED:
            return
        card.result = step.content or step.lead
        for file in self.earlier_files:
            EarlierFile.objects.create(card=card, path=file.path, mode=file.mode, content=file.content)
        if self.change:
            self.change.save(chat)
        feed.update_card(run, card, self.status)
        detail = fingerprint(card) | {"is_automatic": card.is_automatic, "tree": card.tree_after}
        audit.record(
            f"chat.card_{self.status.value}", actor=WORKER, target=str(chat), run_id=run.pk, **detail
        )


class Desk:
    def __init__(self, context: RunContext, chat: Chat) -> None:
        self.context = context
        self.chat = chat

    def use(self, toolbox: Toolbox, call: ToolCall, ticket: str) -> tuple[Step, Settlement | None]:
        if call.name not in (*EDITS, *COMMANDS):
            return toolbox.use(call, ticket), None
        key = sha256(f"{toolbox.conversation}/{ticket}".encode()).hexdigest()
        card = self.chat.cards.filter(ticket=key).first()
        if card and card.status == Card.Status.SKIPPED:
            return Step(call, lead=SKIPPED, content=card.comment), Settlement(card, Card.Status.SKIPPED)
        workspace = toolbox.workspace
        scratch = Workspace(workspace.store, workspace.tree, workspace.policy)
        wanted = Card(chat=self.chat, ticket=key, tool=call.name, tree_before=workspace.tree)
        try:
            step = replace(toolbox, workspace=scratch, bench=Rehearsal(self.context)).use(call, ticket)
        except WouldRunError as wish:
            step = self.describe_command(wanted, call, wish)
        else:
            step = self.describe_edit(wanted, step, scratch.tree)
        if not wanted.kind:
            # Refused or of no effect. With a card, the rules have changed while it waited.
            return step, Settlement(card, Card.Status.FAILED) if card else None
        card = card or self.offer(wanted)
        if card.status != Card.Status.ACCEPTED or shown_by(card) != shown_by(wanted):
            return Step(call, lead=NOT_CARRIED_OUT, is_error=True), Settlement(card, Card.Status.FAILED)
        if card.kind == Card.Kind.EDIT:
            workspace.tree = scratch.tree
        else:
            step = toolbox.use(call, ticket)
        return step, self.settle(card, step, workspace.tree)

    def describe_command(self, card: Card, call: ToolCall, wish: WouldRunError) -> Step:
        redact = self.context.redactor.redact
        if not wish.command:
            return Step(call, content=NO_TEST_COMMAND)
        if redact(wish.models_part) != wish.models_part:
            return Step(call, lead=HOLDS_SECRET, is_error=True)
        card.kind, card.title, card.command = Card.Kind.COMMAND, redact(wish.title), redact(wish.command)
        return Step(call)

    def describe_edit(self, card: Card, step: Step, tree: str) -> Step:
        if tree == card.tree_before:
            return replace(step, edits=())
        exact = self.diff(card.tree_before, tree)
        if len(exact) > MAX_DIFF_CHARS:
            return Step(step.call, step.arguments, lead=TOO_LONG, is_error=True)
        card.diff = self.shown_diff(exact)
        if hides_new_text(exact, card.diff):
            return Step(step.call, step.arguments, lead=HOLDS_SECRET, is_error=True)
        card.kind, card.tree_after, card.paths = Card.Kind.EDIT, tree, [edit.path for edit in step.edits]
        paths = " to ".join(map(printable_path, card.paths))
        card.title = self.context.redactor.redact(f"{VERBS[card.tool]} {paths}")
        return step

    def offer(self, card: Card) -> Card:
        """Returns only with auto-apply, which a person can switch at any moment."""
        with self.context.writing() as run:
            self.chat.refresh_from_db(fields=["auto_apply"])
            if self.chat.auto_apply and card.kind == Card.Kind.EDIT:
                card.status, card.is_automatic = Card.Status.ACCEPTED, True
            card.save()
            add_event(run, Event.Kind.CARD, card.title, card=card.pk)
            if not card.is_automatic:
                self.chat.enter(Chat.Phase.CARD)
                move(run, State.AWAITING_INPUT)
        if not card.is_automatic:
            raise CardWaitsError
        return card

    def settle(self, card: Card, step: Step, tree: str) -> Settlement:
        status = Card.Status.FAILED if step.is_error else Card.Status.APPLIED
        if tree == card.tree_before:
            return Settlement(card, status)
        earlier = edits_between(self.context.store, tree, card.tree_before)
        if card.kind == Card.Kind.COMMAND:
            card.tree_after, card.paths = tree, [file.path for file in earlier]
            shown = self.shown_diff(self.diff(card.tree_before, tree))
            card.diff = head_and_tail(shown, MAX_DIFF_CHARS)
        return Settlement(card, status, earlier, WholeChange.up_to(self.context, tree))

    def diff(self, old_tree: str, new_tree: str) -> str:
        return readable_diff(self.context.store, old_tree, new_tree)

    def shown_diff(self, exact: str) -> str:
        """A hunk can begin inside a key, past the marker by which the redactor would know it."""
        lines = self.context.redactor.redact(exact).split("\n")
        return "\n".join(line if line[:1] == "+" else KEY_LINE.sub(REDACTED, line) for line in lines)


def shown_by(card: Card) -> tuple[Any, ...]:
    return card.tree_before, card.tree_after, card.command


def hides_new_text(exact: str, shown: str) -> bool:
    """Old text may be blanked, also where it only moves. Redaction keeps the number of lines."""
    lines = exact.split("\n")
    removed = {line[1:] for line in lines if line.startswith("-")}
    return any(
        line.startswith("+") and line != visible and line[1:] not in removed
        for line, visible in zip(lines, shown.split("\n"), strict=True)
    )
