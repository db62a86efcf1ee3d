"""What differs in a follow-up, which adds one commit to the branch of our open pull request."""

from contextlib import suppress

from policy import UserError
from runs.core.models import Revision
from runs.core.pull_threads import pull_of
from runs.forges import PullRequest
from runs.forges.hosted import HostedForge
from runs.forges.records import Pull
from runs.pipeline.context import RunContext
from sandbox.workspace import remote_head


class BranchMovedError(UserError):
    """Somebody has pushed to the branch since the follow-up was built on it."""


def hosted(context: RunContext) -> HostedForge:
    if not isinstance(context.forge, HostedForge):
        raise RuntimeError("Only a forge has pull requests to follow up.")
    return context.forge


def pull_number(context: RunContext) -> int:
    thread = pull_of(context.run)
    if thread is None or thread.pull_number is None:
        raise RuntimeError(f"{context.run.continued_branch} is not the branch of a pull request of ours.")
    return thread.pull_number


def continued_pull(context: RunContext) -> Pull:
    """As the forge says now."""
    number = pull_number(context)
    if pull := hosted(context).pulls.find(number):
        return pull
    raise UserError(f"The forge no longer has pull request #{number}. Start a new run.")


def starting_point(context: RunContext) -> tuple[str, str, str]:
    """The pull request's base, its branch's head, and the last commit that the two share."""
    pull = continued_pull(context)
    if pull.state != "open":
        raise UserError(f"Pull request #{pull.number} is {pull.state}, so there is nothing to follow up.")
    head = context.store.fetch(context.forge.remote(), context.run.continued_branch)
    return pull.base, head, fork_point(context, pull.base, head)


def fork_point(context: RunContext, base: str, head: str) -> str:
    if commit := context.store.merge_base(context.store.fetch(context.forge.remote(), base), head):
        return commit
    raise UserError(f"{context.run.continued_branch} shares no history with {base}. Start a new run.")


def went_out_before_the_end(context: RunContext, revision: Revision, pull: Pull) -> bool:
    """A pull request keeps its commits when its branch is deleted."""
    with suppress(UserError):
        context.store.fetch_commit(context.forge.remote(), pull.head_commit, revision.branch)
        return context.store.is_ancestor(revision.commit, pull.head_commit)
    return False


def check_branch(context: RunContext, revision: Revision) -> None:
    if revision.branch != context.run.continued_branch:
        raise RuntimeError(f"{revision.branch} is not the branch that this run continues.")
    head = remote_head(context.forge.remote(), revision.branch)
    if head != revision.parent:
        raise BranchMovedError(
            f"{revision.branch} has {f'moved to {head[:12]}' if head else 'been deleted'} since this change "
            f"was built on {revision.parent[:12]}, and ForgeAI overwrites nothing. "
            "Cancel this run and ask for a new follow-up."
        )


def comment_on_pull(context: RunContext, text: str) -> PullRequest:
    forge, number = hosted(context), pull_number(context)
    forge.issues.put_comment(number, text, key=f"follow-up/{context.run.key}")
    return PullRequest(number, f"{forge.url}/{forge.pull_page}/{number}")
