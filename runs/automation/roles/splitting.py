"""The product manager's stage."""

from django.template.defaultfilters import pluralize

from policy import Role
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.automation.forge import hosted_forge
from runs.automation.roles.parts import parts_of
from runs.automation.roles.proposing import earlier_parts, parent_of, propose_parts
from runs.core.role_output import Part, RoleOutput
from runs.core.states import State
from runs.core.transitions import move
from runs.forges.records import Issue
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.pipeline.stages.agents import work
from runs.repos.automation.roles import Roles
from sandbox.workspace import Workspace

MAX_LISTING_CHARS = 20_000
SHARE_OF_WINDOW = 0.1


def split(context: RunContext) -> None:
    # A model asked twice words its titles differently, so a second answer could not be told from new parts.
    if earlier := earlier_parts(context.run).filter(run__task=context.run.task).first():
        reason = (
            f"Run {earlier.run_id} has split this text. To split it anew, decline its parts or edit the text."
        )
        context.advance(State.COMPLETED, reason=reason)
        return

    def opening(workspace: Workspace) -> str:
        lines = [f"Proposed before: {each.title}" for each in earlier_parts(context.run)]
        lines += [f"#{issue.number}: {issue.title}" for issue in open_issues(context)]
        limit = room_for(context, Role.MANAGER, SHARE_OF_WINDOW, MAX_LISTING_CHARS)
        listing = head_and_tail(context.redactor.redact("\n".join(lines)), limit)
        return render("split_opening", context.redactor, issues=listing or "There are none.")

    outcome = work(context, Role.MANAGER, "manager", opening)
    # Read again: the model may have waited days for an answer.
    parts = parts_of(
        outcome["issues"], Roles.of(context.repository), open_issues(context), context.run.headline
    )
    with context.writing() as run:
        if context.repository.has_pull_requests:
            propose_parts(run, parts)
        run.summary, run.output = outcome["summary"], RoleOutput(parts=parts).stored()
        move(run, State.COMPLETED, reason=describe(parts, has_issues=context.repository.has_pull_requests))


def open_issues(context: RunContext) -> list[Issue]:
    """Without the one that is being split, for which no part may wait."""
    if not context.repository.has_pull_requests:
        return []
    own = parent_of(context.run)
    listed = hosted_forge(context.repository).issues.listed("open")
    return [issue for issue in listed if not issue.is_pull and issue.number != own]


def describe(parts: list[Part], *, has_issues: bool) -> str:
    if not parts:
        return "The product manager found nothing to split."
    split_into = f"Split into {len(parts)} part{pluralize(parts)}"
    if not has_issues:
        return f"{split_into}. The repository has no issues, so none is filed."
    new = [part for part in parts if not (part.existing_issue or part.earlier_run)]
    return f"{split_into}, with {len(new)} new issue{pluralize(new)} proposed."
