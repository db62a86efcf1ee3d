"""Runs one tool call: parse it, ask the policy, check the arguments, act, and fence the answer."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from policy import (
    REDACTED,
    Decision,
    Effect,
    Policy,
    Redactor,
    Role,
    evaluate,
    normalize_path,
    printable_path,
    tools_for,
)
from runs.agent import tools
from runs.agent.arguments import BadCallError, check_arguments, parse_arguments
from runs.agent.commands import NeedsPermissionError, Permission, describe_command
from runs.agent.extra_tools import ExtraTool
from runs.agent.prompting import render
from runs.agent.questions import Answer, NeedsAnswerError
from runs.agent.untrusted import unescape, untrusted
from runs.providers import ToolCall, ToolResult, ToolSpec
from sandbox.results import CommandResult
from sandbox.workspace import DeniedError, EditResult, FileEdit, Workspace, WorkspaceError
from sandbox.workspace.returned import take_back

# Stands in a stored reply for a registered secret, so that a call which held one is refused, not mangled.
OUR_SECRET = "[REDACTED by ForgeAI]"
MAX_CHARS_OF_SEVERAL_FILES = 60_000
# A line of a PEM or OpenSSH key. In an excerpt it has lost the markers by which the redactor would know it.
KEY_LINE = re.compile(
    r"(?<![A-Za-z0-9+/])(?![0-9a-f]{64})(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})(?![A-Za-z0-9+/=.:])"
)


@dataclass(frozen=True)
class Step:
    """One call and what came of it."""

    call: ToolCall
    arguments: dict[str, Any] = field(default_factory=dict)
    # Our own words, shown to the model outside the fence. They never hold outside text.
    lead: str = ""
    content: str = ""
    is_error: bool = False
    denial: Decision | None = None
    edits: tuple[FileEdit, ...] = ()
    # Files that a command changed and the policy kept out.
    refused: tuple[tuple[str, Decision], ...] = ()
    # The checked arguments of a call that ends the stage.
    outcome: dict[str, Any] | None = None
    # Fenced text that must outlive a compaction.
    keep: str = ""

    def as_result(self) -> ToolResult:
        parts = [self.lead, untrusted(self.content) if self.content else ""]
        text = "\n".join(part for part in parts if part) or "There is nothing to show."
        return ToolResult(call_id=self.call.id, content=text, is_error=self.is_error)


class Bench(Protocol):
    """The sandbox and the people behind it. A fault that the model should hear of is a BadCallError."""

    def run_tests(self, tree: str, selectors: Sequence[str]) -> str: ...

    def run_command(self, tree: str, command: str, project: str) -> CommandResult: ...

    def permission_for(self, call_id: str) -> Permission | None:
        """None until a person has answered."""

    def answer_to(self, role: Role, call_id: str) -> Answer | None:
        """None until a person has answered."""


@dataclass(frozen=True)
class Toolbox:
    role: Role
    policy: Policy
    workspace: Workspace
    redactor: Redactor
    bench: Bench
    offers_commands: bool = False
    # Takes a call's ticket and its question.
    explore: Callable[[str, str], str] | None = None
    # The most that one read may return and still fit the model's context window.
    read_chars: int = MAX_CHARS_OF_SEVERAL_FILES
    extra_tools: tuple[ExtraTool, ...] = ()
    # Keeps the keys of its calls apart from those of the run's other conversations.
    conversation: str = ""

    @property
    def full_policy(self) -> Policy:
        added = tuple(tool.rule for tool in self.extra_tools)
        return replace(self.policy, tools=replace(self.policy.tools, added=added))

    def schemas(self) -> dict[str, type[tools.Arguments]]:
        """Of the tools on offer."""
        known = {tool.name: tool.arguments for tool in self.extra_tools} | tools.TOOLS
        names = tools_for(self.role, with_commands=self.offers_commands, rules=self.full_policy.tools)
        return {name: known[name] for name in names}

    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tools.spec_of(name, schema) for name, schema in self.schemas().items())

    def require_people(self, call: ToolCall, ticket: str) -> None:
        """Called for a whole turn before any of it runs, so that nothing runs twice after the wait."""
        if call.name not in ("run_command", "ask_user"):
            return
        with suppress(BadCallError):
            arguments = check_arguments(call.name, parse_arguments(call.arguments))
            decision = self.decide(call.name, arguments.model_dump())
            match arguments:
                case tools.RunCommand(command=command, project=project) if decision.effect == Effect.ASK:
                    if self.bench.permission_for(ticket) is None:
                        raise NeedsPermissionError(ticket, command, project, decision)
                case tools.AskUser(question=question) if decision.allowed:
                    self.answer_or_wait(ticket, question)

    def answer_or_wait(self, ticket: str, question: str) -> Answer:
        if (answer := self.bench.answer_to(self.role, ticket)) is None:
            raise NeedsAnswerError(self.role.value, ticket, self.redactor.redact(question))
        return answer

    def decide(self, name: str, arguments: dict[str, Any]) -> Decision:
        decision = evaluate(self.full_policy, self.role, name, arguments)
        if (
            decision.effect == Effect.ASK
            and self.redactor.redact(arguments["command"]) != arguments["command"]
        ):
            reason = (
                "A person could not be shown all of it, since a part looks like a secret. Leave that out."
            )
            return Decision(Effect.DENY, "command-holds-secret", reason)
        return decision

    def use(self, call: ToolCall, ticket: str = "") -> Step:
        """`ticket` is the name under which people's answers to this call are kept; its id by default."""
        step = Step(call)
        try:
            step = replace(step, arguments=parse_arguments(call.arguments))
            step = self.decide_and_act(step, ticket or call.id)
        except DeniedError as error:
            step = denied(step, error.decision)
        except (BadCallError, WorkspaceError) as error:
            said = KEY_LINE.sub(REDACTED, str(error))
            step = replace(step, lead="Error: nothing was done.", content=said, is_error=True)
        return replace(step, content=self.redactor.redact(step.content))

    def decide_and_act(self, step: Step, ticket: str) -> Step:
        name = step.call.name
        arguments = step.arguments
        checked = None
        if schema := self.schemas().get(name):
            checked = check_arguments(name, arguments, schema)
            arguments = checked.model_dump(exclude_none=True)
        decision = self.decide(name, arguments)
        if checked is None or decision.effect == Effect.DENY:
            return denied(step, decision)
        if decision.effect == Effect.ASK:
            permission = self.bench.permission_for(ticket)
            if permission is None or not permission.granted:
                comment = permission.comment if permission else ""
                said = f"A person refused the command {arguments['command']}: {comment}"
                keep = render("said_earlier", self.redactor, text=said) if comment else ""
                lead = "A person refused this command."
                return replace(step, lead=lead, content=comment, is_error=True, keep=keep)
        if name not in tools.TOOLS:
            extra = next(tool for tool in self.extra_tools if tool.name == name)
            if extra.act_on:
                return replace(step, content=extra.act_on(self.workspace, checked))
            return replace(step, content=extra.act(checked, f"{self.conversation}/{ticket}"))
        if isinstance(checked, tools.RunCommand):
            return self.run_command(step, checked)
        if isinstance(checked, tools.AskUser):
            return self.ask_user(step, ticket, checked.question)
        if isinstance(checked, tools.Explore) and self.explore:
            return replace(step, lead="The explorer answers:", content=self.explore(ticket, checked.question))
        if isinstance(checked, tools.SubmitPlan):
            step = replace(step, keep=render("plan_submitted", self.redactor, plan=checked.plan))
        if name == tools.CLOSING_TOOL.get(self.role):
            return replace(step, lead="Submitted.", outcome=self.redactor.redact_value(arguments))
        answer = self.act(checked)
        if isinstance(answer, EditResult):
            return replace(step, content=answer.message, edits=answer.edits)
        return replace(step, content=answer)

    def act(self, arguments: tools.Arguments) -> str | EditResult:
        workspace = self.workspace
        match arguments:
            case tools.ListDirectory(path=path):
                return workspace.list_directory(path)
            case tools.ReadFile():
                return self.read_files(arguments)
            case tools.GrepSearch(pattern=pattern, path=path, context=context):
                return KEY_LINE.sub(REDACTED, workspace.grep(unescape(pattern), path, context))
            case tools.ApplyEdit(path=path, old=old, new=new):
                self.refuse_writing_back_redactions(path, new)
                edited = workspace.apply_edit(path, unescape(old), unescape(new))
                return replace(edited, message=KEY_LINE.sub(REDACTED, edited.message))
            case tools.WriteFile(path=path, content=content):
                self.refuse_writing_back_redactions(path, content)
                return workspace.write_file(path, unescape(content))
            case tools.DeleteFile(path=path):
                return workspace.delete_file(path)
            case tools.MoveFile(path=path, to=to):
                return workspace.move_file(path, to)
            case tools.CreateDirectory(path=path):
                return workspace.create_directory(path)
            case tools.RunTests(selectors=selectors):
                return self.bench.run_tests(workspace.tree, selectors)
        raise NotImplementedError(f"{type(arguments).__name__} has a schema but no action.")

    def read_files(self, arguments: tools.ReadFile) -> str:
        offset, limit = max(arguments.offset, 1), arguments.limit
        room = min(self.read_chars, MAX_CHARS_OF_SEVERAL_FILES)
        first = [] if arguments.path is None else [arguments.path]
        if not arguments.paths:
            return self.workspace.read_file(first[0], offset, limit, room)
        parts: list[str] = []
        for path in dict.fromkeys([*first, *arguments.paths]):
            try:
                text = self.workspace.read_file(path, offset, limit, room)
            except DeniedError:
                raise
            except WorkspaceError as error:
                text = f"[{error}]"
            if parts and sum(map(len, parts)) + len(text) > room:
                text = "[Not shown: the answer is full. Read this file in another call.]"
            parts.append(f"==> {printable_path(path)} <==\n{text}")
        return "\n\n".join(parts)

    def ask_user(self, step: Step, ticket: str, question: str) -> Step:
        answer = self.answer_or_wait(ticket, question)
        if answer.why_none:
            return replace(step, lead=answer.why_none)
        keep = render("answered", self.redactor, question=question, answer=answer.text)
        return replace(step, lead="A person answers:", content=answer.text, keep=keep)

    def run_command(self, step: Step, arguments: tools.RunCommand) -> Step:
        workspace = self.workspace
        result = self.bench.run_command(workspace.tree, arguments.command, arguments.project)
        returned = take_back(workspace.store, workspace.tree, self.policy, result.edits)
        workspace.tree = returned.tree
        content = describe_command(result, returned)
        return replace(step, content=content, edits=returned.accepted, refused=returned.refused)

    def refuse_writing_back_redactions(self, path: str, content: str) -> None:
        if OUR_SECRET in content:
            raise BadCallError("The text held one of ForgeAI's own secrets. Use another value.")
        if REDACTED not in content:
            return
        snapshot = self.workspace.store.snapshot(self.workspace.tree, self.policy)
        stored = (snapshot.read(normalize_path(path)) or b"").decode(errors="replace")
        if self.redactor.redact(stored) != stored:
            raise BadCallError(
                f"Parts of this file were shown to you as {REDACTED}, and writing that back would destroy "
                "them. Use apply_edit on the lines around them."
            )


def denied(step: Step, decision: Decision) -> Step:
    lead = f"Denied by the rule {decision.rule}: nothing was done."
    return replace(step, lead=lead, content=decision.reason, is_error=True, denial=decision)
