"""The worker's side of marking ready, merging and deleting a branch. It trusts only what it reads afresh."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from policy import OutageError, UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.automation.forge import hosted_forge
from runs.automation.protection import is_protected
from runs.automation.pulls.actions import NOT_ALLOWED, get_pull
from runs.automation.pulls.deeds import Deed, is_allowed, obstacle
from runs.automation.pulls.reading import read_pull
from runs.core.events import add_event
from runs.core.models import Event, Run, Thread
from runs.core.pull_threads import look_again, published_runs
from runs.core.transitions import lock_run
from runs.forges.hosted import HostedForge
from runs.forges.merging import merger_for
from runs.forges.records import Pull
from runs.repos.automation.pulls import PullRules
from sandbox.workspace import remote_head

# The audit log's action, and the timeline's words.
RECORDS = {
    Deed.READY: ("pull.marked_ready", "marked pull request #{number} as ready for review"),
    Deed.MERGE: ("pull.merged", "merged pull request #{number} at {commit:.12}"),
    Deed.DELETE_BRANCH: ("branch.deleted", "deleted the branch {branch}"),
}


def carry_out(run_id: int, deed: str, commit: str, asked_by: str, method: str = "") -> dict[str, Any]:
    run, deed = Run.objects.select_related("repository").get(pk=run_id), Deed(deed)
    thread, forge = get_pull(run), hosted_forge(run.repository)
    facts = {"asked_by": asked_by, "commit": commit, "method": method}
    facts |= {"number": str(thread.pull_number), "branch": thread.branch}
    try:
        if not is_allowed(deed, PullRules.of(run.repository)):
            raise UserError(NOT_ALLOWED)
        if attempt(deed, thread, forge, commit, method):
            record(run_id, *RECORDS[deed], facts)
    except UserError as error:
        audit.record("pull.refused", actor=WORKER, target=str(run), run_id=run_id, reason=str(error), **facts)
        return {"refusal": str(error)}
    finally:
        look_again(thread.pk)
    return {}


def attempt(deed: Deed, thread: Thread, forge: HostedForge, commit: str, method: str) -> bool:
    """False where it had been done already."""
    pull = fresh(thread, forge)
    if note_if_done(deed, thread, forge, commit):
        return False
    if reason := obstacle(deed, thread, commit):
        raise UserError(reason)
    # The thread may hold what another reader noted, so the person's commit must be this reading's too.
    if pull.head_commit != commit:
        raise UserError(f"The head of the pull request is now {pull.head_commit[:12]}. Look at that first.")
    merger = merger_for(forge)
    if deed == Deed.MERGE:
        require_approved_base(thread, pull)
    if deed == Deed.DELETE_BRANCH:
        require_deletable(thread, forge, pull)
    calls: dict[Deed, Callable[[], None]] = {
        Deed.READY: lambda: merger.mark_ready(pull),
        Deed.MERGE: lambda: merger.merge(pull.number, commit, method),
        Deed.DELETE_BRANCH: lambda: merger.delete_branch(thread.branch),
    }
    try:
        calls[deed]()
    except (UserError, OutageError) as error:
        # It may have worked though its answer was lost. If it was refused, somebody else was faster.
        fresh(thread, forge)
        if not note_if_done(deed, thread, forge, commit):
            raise
        return isinstance(error, OutageError)
    done: dict[Deed, dict[str, object]] = {
        Deed.READY: {"pull_is_draft": False},
        Deed.MERGE: {"pull_state": Thread.PullState.MERGED},
    }
    Thread.objects.filter(pk=thread.pk).update(**done.get(deed, {"branch_is_deleted": True}))
    return True


def fresh(thread: Thread, forge: HostedForge) -> Pull:
    if pull := read_pull(thread, forge):
        return pull
    raise UserError(f"The forge no longer has pull request #{thread.pull_number}.")


def note_if_done(deed: Deed, thread: Thread, forge: HostedForge, commit: str) -> bool:
    if deed == Deed.READY:
        return thread.pull_state == Thread.PullState.OPEN and not thread.pull_is_draft
    if deed == Deed.MERGE:
        return (thread.pull_state, thread.pull_head) == (Thread.PullState.MERGED, commit)
    is_gone = remote_head(forge.remote(), thread.branch) is None
    Thread.objects.filter(pk=thread.pk).update(branch_is_deleted=is_gone)
    return is_gone


def require_approved_base(thread: Thread, pull: Pull) -> None:
    """Any writer can point a pull request at another branch, which the approver's page does not show."""
    approved = published_runs(thread).values_list("revision__base", flat=True).last()
    if pull.base != approved:
        raise UserError(
            f"Pull request #{pull.number} now goes into {pull.base}, but was approved for {approved}. "
            "Change it back, or merge it on the forge."
        )


def require_deletable(thread: Thread, forge: HostedForge, pull: Pull) -> None:
    branch = thread.branch
    if pull.from_fork or pull.branch != branch:
        raise UserError(f"Pull request #{pull.number} no longer comes from {branch}. Delete it on the forge.")
    if is_protected(thread.repository, forge, branch):
        raise UserError(f"{branch} is protected, and ForgeAI never deletes a protected branch.")
    for other in forge.pulls.listed():
        if other.base == branch or (other.branch == branch and not other.from_fork):
            raise UserError(f"The open pull request #{other.number} needs {branch}. Merge or close it first.")
    if remote_head(forge.remote(), branch) != pull.head_commit:
        raise UserError(f"{branch} has commits that the pull request lacks. Delete it on the forge.")


@transaction.atomic
def record(run_id: int, action: str, words: str, facts: dict[str, Any]) -> None:
    run, name = lock_run(run_id), facts["asked_by"]
    add_event(
        run, Event.Kind.DECISION, f"{name} {words.format(**facts)}", actor=name, action=action, comment=""
    )
    audit.record(action, actor=WORKER, target=str(run), run_id=run_id, **facts)
