"""Runs one tool call: parse it, ask the policy, check the arguments, act, and fence the answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from policy import REDACTED, Decision, Policy, Redactor, Role, UserError, evaluate, normalize_path, tools_for
from runs.agent import tools
from runs.agent.untrusted import unescape, untrusted
from runs.providers import ToolCall, ToolResult
from sandbox.workspace import DeniedError, EditResult, FileEdit, Workspace, WorkspaceError

MAX_NESTING = 20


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
    # The checked arguments of a call that ends the stage.
    outcome: dict[str, Any] | None = None

    def as_result(self) -> ToolResult:
        parts = [self.lead, untrusted(self.content) if self.content else ""]
        text = "\n".join(part for part in parts if part) or "There is nothing to show."
        return ToolResult(call_id=self.call.id, content=text, is_error=self.is_error)


class BadCallError(UserError):
    pass


@dataclass(frozen=True)
class Toolbox:
    role: Role
    policy: Policy
    workspace: Workspace
    redactor: Redactor
    run_tests: Callable[[Sequence[str]], str]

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
        if name in tools_for(self.role):
            checked = check_arguments(name, arguments)
            arguments = checked.model_dump(exclude_none=True)
        decision = evaluate(self.policy, self.role, name, arguments)
        if checked is None or not decision.allowed:
            return denied(step, decision)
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
                return workspace.grep(unescape(pattern), path)
            case tools.ApplyEdit(path=path, old=old, new=new):
                return workspace.apply_edit(path, unescape(old), unescape(new))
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
                return self.run_tests(selectors)
        raise NotImplementedError(f"{type(arguments).__name__} has a schema but no action.")

    def refuse_writing_back_redactions(self, path: str, content: str) -> None:
        if REDACTED not in content:
            return
        snapshot = self.workspace.store.snapshot(self.workspace.tree, self.policy)
        stored = (snapshot.read(normalize_path(path)) or b"").decode(errors="replace")
        if self.redactor.redact(stored) != stored:
            raise BadCallError(
                f"Parts of this file were shown to you as {REDACTED}, and writing it whole would destroy "
                "them. Use apply_edit on the lines that you need to change."
            )


def denied(step: Step, decision: Decision) -> Step:
    lead = f"Denied by the rule {decision.rule}: nothing was done."
    return replace(step, lead=lead, content=decision.reason, is_error=True, denial=decision)


def parse_arguments(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text.strip() or "{}", parse_constant=str, parse_float=finite_or_text)
    except (ValueError, RecursionError) as error:
        raise BadCallError(f"The arguments are not valid JSON ({error}). Send the call again.") from None
    if not isinstance(arguments, dict) or is_deeper_than(arguments, MAX_NESTING):
        raise BadCallError("The arguments must be one flat JSON object. Send the call again.")
    # Models often send null for an argument that they mean to leave out.
    return {key: value for key, value in arguments.items() if value is not None}


def finite_or_text(number: str) -> float | str:
    """No database stores the infinity that 1e999 would become."""
    return value if abs(value := float(number)) < float("inf") else number


def is_deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_deeper_than(item, levels - 1) for item in items)


def check_arguments(name: str, arguments: dict[str, Any]) -> tools.Arguments:
    schema = tools.TOOLS[name]
    if isinstance(selector := arguments.get("selectors"), str):
        arguments = {**arguments, "selectors": [selector] if selector else []}
    try:
        return schema.model_validate(arguments)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:10]]
        raise BadCallError("\n".join([*faults, f"{name} takes: {', '.join(schema.model_fields)}."])) from None
