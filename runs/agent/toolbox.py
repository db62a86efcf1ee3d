"""Runs one tool call: parse it, ask the policy, check the arguments, act, and fence the answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from policy import REDACTED, Decision, Effect, Policy, Redactor, Role, evaluate, normalize_path, tools_for
from runs.agent import tools
from runs.agent.arguments import BadCallError, check_arguments, parse_arguments
from runs.agent.commands import NeedsPermissionError, Permission, describe_command
from runs.agent.untrusted import unescape, untrusted
from runs.providers import ToolCall, ToolResult
from sandbox.results import CommandResult
from sandbox.workspace import DeniedError, EditResult, FileEdit, Workspace, WorkspaceError
from sandbox.workspace.returned import take_back

# Stands in a stored reply for a registered secret, so that a call which held one is refused, not mangled.
OUR_SECRET = "[REDACTED by ForgeAI]"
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


@dataclass(frozen=True)
class Toolbox:
    role: Role
    policy: Policy
    workspace: Workspace
    redactor: Redactor
    bench: Bench
    offers_commands: bool = False

    def require_permission(self, call: ToolCall) -> None:
        """Called for a whole turn before any of it runs, so that nothing runs twice after the wait."""
        if call.name != "run_command":
            return
        with suppress(BadCallError):
            arguments = check_arguments(call.name, parse_arguments(call.arguments))
            assert isinstance(arguments, tools.RunCommand)
            decision = self.decide(call.name, arguments.model_dump())
            if decision.effect == Effect.ASK and self.bench.permission_for(call.id) is None:
                raise NeedsPermissionError(call.id, arguments.command, arguments.project, decision)

    def decide(self, name: str, arguments: dict[str, Any]) -> Decision:
        decision = evaluate(self.policy, self.role, name, arguments)
        if (
            decision.effect == Effect.ASK
            and self.redactor.redact(arguments["command"]) != arguments["command"]
        ):
            reason = (
                "A person could not be shown all of it, since a part looks like a secret. Leave that out."
            )
            return Decision(Effect.DENY, "command-holds-secret", reason)
        return decision

    def use(self, call: ToolCall) -> Step:
        step = Step(call)
        try:
            step = replace(step, arguments=parse_arguments(call.arguments))
            step = self.decide_and_act(step)
        except DeniedError as error:
            step = denied(step, error.decision)
        except (BadCallError, WorkspaceError) as error:
            step = replace(step, lead="Error: nothing was done.", content=str(error), is_error=True)
        return replace(step, content=self.redactor.redact(step.content))

    def decide_and_act(self, step: Step) -> Step:
        name = step.call.name
        arguments = step.arguments
        checked = None
        if name in tools_for(self.role, with_commands=self.offers_commands):
            checked = check_arguments(name, arguments)
            arguments = checked.model_dump(exclude_none=True)
        decision = self.decide(name, arguments)
        if checked is None or decision.effect == Effect.DENY:
            return denied(step, decision)
        if decision.effect == Effect.ASK:
            permission = self.bench.permission_for(step.call.id)
            if permission is None or not permission.granted:
                comment = permission.comment if permission else ""
                return replace(step, lead="A person refused this command.", content=comment, is_error=True)
        if isinstance(checked, tools.RunCommand):
            return self.run_command(step, checked)
        if name == tools.CLOSING_TOOL[self.role]:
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
            case tools.ReadFile(path=path, offset=offset, limit=limit):
                return workspace.read_file(path, max(offset, 1), limit)
            case tools.GrepSearch(pattern=pattern, path=path):
                return KEY_LINE.sub(REDACTED, workspace.grep(unescape(pattern), path))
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
