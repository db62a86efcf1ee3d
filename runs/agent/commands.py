"""run_command: a person's answer where one is needed, and what a command gives back."""

from dataclasses import dataclass

from policy import Decision
from runs.agent.suite_text import head_and_tail
from sandbox.results import CommandResult, Ending
from sandbox.workspace.returned import Returned

OUTPUT_CHARS = 12_000


@dataclass(frozen=True)
class Permission:
    granted: bool
    comment: str


class NeedsPermissionError(Exception):
    """The run must wait until a person has answered for this call."""

    def __init__(self, call_id: str, command: str, project: str, decision: Decision) -> None:
        super().__init__(decision.reason)
        self.call_id = call_id
        self.command = command
        self.project = project


def describe_command(result: CommandResult, returned: Returned) -> str:
    ended = f"Exit code {result.exit_code}" if result.ending == Ending.EXITED else f"Ended: {result.ending}"
    parts = [f"{ended}, after {result.seconds:.1f} s.", head_and_tail(result.output, OUTPUT_CHARS).strip()]
    if returned.accepted:
        names = [f"{edit.path}{' (deleted)' if edit.content is None else ''}" for edit in returned.accepted]
        parts.append(f"These files are now part of your change: {', '.join(names)}")
    parts += [f"Not kept, by the rule {decision.rule}: {decision.reason}" for _, decision in returned.refused]
    return "\n\n".join(part for part in [*parts, *result.notes] if part)
