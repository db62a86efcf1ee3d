"""Pushes the approved commit and opens its draft. Safe to repeat from any point."""

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.core.approvals import counting_approvals, shortfall
from runs.core.events import add_event
from runs.core.models import Approval, Event, Revision, Run
from runs.core.pull_threads import record_pull
from runs.core.states import State
from runs.core.terms import policy_of
from runs.core.transitions import move
from runs.forges import PullRequest
from runs.forges.records import Pull
from runs.pipeline import continuing
from runs.pipeline.branches import check_own_branch
from runs.pipeline.context import RunContext
from runs.pipeline.pull_request_text import with_approvals
from runs.pipeline.revisions import make_commit
from runs.pipeline.stages.rebasing import rebased_before_push, was_pushed
from runs.pipeline.stages.verifying import final_denials
from runs.repos.models import Repository
from sandbox.workspace import remote_head


def publish(context: RunContext) -> None:
    revision = context.run.revision
    approvals = list(Approval.objects.filter(revision=revision).select_related("approver").order_by("at"))
    if revision is None or not approvals or not revision.is_publishable:
        raise RuntimeError("The run reached publishing with no approval of its current revision.")

    forge = context.forge
    remote = forge.remote()
    is_out = is_pushed(context, revision)
    if not is_out and context.run.continued_branch:
        pull = continuing.continued_pull(context)
        is_out = pull.state != "open" and continuing.went_out_before_the_end(context, revision, pull)
        if pull.state != "open" and not is_out:
            stop_for_ended_pull(context, pull)
            return
    if not is_out:
        try:
            check_destination(context, revision)
        except continuing.BranchMovedError:
            if rebased_before_push(context, revision):
                return
            raise
        rebuild_approved_commit(context, revision)
        if rebased_before_push(context, revision) or returned_for_approval(context):
            return
        context.lease.confirm()
        if context.run.continued_branch:
            context.store.fast_forward(remote, revision.commit, revision.branch, parent=revision.parent)
        else:
            context.store.push(remote, revision.commit, revision.branch)
    record_push(context, revision)

    # A commit that is out gets its pull request, even if those who approved it have left since.
    approvals = list(counting_approvals().filter(revision=revision).order_by("at")) or approvals
    context.lease.confirm()
    pull_request, outcome = announce(context, revision, with_approvals(revision.body, approvals))
    with context.writing() as run:
        run.pull_request_url = pull_request.url if pull_request else ""
        if pull_request:
            record_pull(run, revision, pull_request.number)
        audit.record(
            "run.published",
            actor=WORKER,
            target=str(run),
            run_id=run.pk,
            commit=revision.commit,
            branch=revision.branch,
            pull_request_url=run.pull_request_url,
            approvers=[approval.approver.username for approval in approvals],
        )
        move(run, State.COMPLETED, reason=outcome)


def is_pushed(context: RunContext, revision: Revision) -> bool:
    """A person may have pushed on top since, or taken a follow-up's commit off again, which must stand."""
    if context.run.continued_branch and was_pushed(revision):
        return True
    remote = context.forge.remote()
    head = remote_head(remote, revision.branch)
    if head in (None, revision.commit, revision.parent):
        return head == revision.commit
    return context.store.is_ancestor(revision.commit, context.store.fetch(remote, revision.branch))


def stop_for_ended_pull(context: RunContext, pull: Pull) -> None:
    ended = f"Pull request #{pull.number} has been {pull.state} meanwhile, so nothing was pushed."
    if pull.state == "closed":
        raise UserError(f"{ended} Reopen it, or cancel this run.")
    with context.writing() as run:
        audit.record("push.held_back", actor=WORKER, target=str(run), run_id=run.pk, reason=ended)
        move(run, State.FAILED, reason=f"{ended} If this change is still wanted, start a new run.")


def announce(context: RunContext, revision: Revision, body: str) -> tuple[PullRequest | None, str]:
    """The pull request that holds the commit, and the run's last words."""
    if context.run.continued_branch:
        continued = continuing.comment_on_pull(context, body)
        return continued, f"The commit is in pull request #{continued.number}."
    draft = context.forge.ensure_draft(
        branch=revision.branch, base=revision.base, title=revision.title, body=body
    )
    if draft:
        return draft, "The draft pull request is open."
    if context.repository.kind == Repository.Kind.GIT:
        return None, f"The branch {revision.branch} is pushed. No pull request was opened: open one there."
    return (
        None,
        f"The branch {revision.branch} is in the repository. A local repository has no pull requests.",
    )


def record_push(context: RunContext, revision: Revision) -> None:
    """Once, and also where the worker that pushed died before it could say so."""
    with context.writing() as run:
        if was_pushed(revision):
            return
        pushed = {"commit": revision.commit, "branch": revision.branch, "source": revision.source}
        audit.record("branch.pushed", actor=WORKER, target=str(run), run_id=run.pk, **pushed)
        add_event(run, Event.Kind.PROGRESS, f"Pushed {revision.commit[:12]} to {revision.branch}.")


def returned_for_approval(context: RunContext) -> bool:
    """The rules may have been tightened, or an approver's rights taken, since the run came here."""
    with context.writing() as run:
        if lacking := shortfall(run):
            move(run, State.AWAITING_PUBLISH_APPROVAL, reason=f"Nothing was pushed. {lacking}")
            audit.record("push.held_back", actor=WORKER, target=str(run), run_id=run.pk, reason=lacking)
    return bool(lacking)


def check_destination(context: RunContext, revision: Revision) -> None:
    if revision.source != context.repository.source:
        raise UserError("The repository's address has changed since the approval. Start a new run.")
    check_own_branch(context, revision)
    if context.forge.is_protected(revision.branch):
        raise UserError(
            f"The forge protects {revision.branch}, and ForgeAI never pushes to a protected branch. "
            "Leave ForgeAI's branches out of the protection rule."
        )
    if context.run.continued_branch:
        continuing.check_branch(context, revision)
        return
    # A push brings every ancestor along, and nobody approved the return of commits that were removed.
    head = context.store.fetch(context.forge.remote(), revision.base)
    if not context.store.is_ancestor(revision.parent, head):
        raise UserError(
            f"The history of {revision.base} was rewritten and no longer holds {revision.parent[:12]}, "
            "which this change is built on. Cancel this run and start a new one."
        )


def rebuild_approved_commit(context: RunContext, revision: Revision) -> None:
    tree = context.restored_tree()
    if make_commit(context.store, tree, revision) != revision.commit:
        raise RuntimeError("The stored change does not give the approved commit.")
    # The rules may have been tightened during the fetch.
    context.policy = policy_of(Run.objects.get(pk=context.run.pk))
    if denials := final_denials(context, tree):
        raise UserError(f"The policy now refuses this change: {denials[0].reason} Start a new run.")
