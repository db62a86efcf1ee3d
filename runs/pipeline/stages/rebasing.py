"""Moves a change onto the newest commit of its base: before approval, and after it if it no longer merges.

A rebase is one write of base, projects and edits, so the next worker sees all of it or none.
"""

from policy import Access, UserError, printable_path
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.audit.models import AuditEntry
from runs.core.events import add_event
from runs.core.models import ChangedFile, Event, Revision, Run
from runs.core.rebasing import Rebasing, Review, standing_review
from runs.core.states import State
from runs.core.transitions import move
from runs.pipeline.context import RunContext
from runs.pipeline.continuing import fork_point
from runs.pipeline.extensions import extensions
from runs.pipeline.projects import plan_projects
from runs.pipeline.proof.wording import named
from runs.pipeline.shared_fetches import fetch_together
from runs.pipeline.stored_edits import edits_between, save_edits
from runs.repos.automation.coordination import Coordination
from runs.repos.models import Repository
from sandbox.workspace import remote_head
from sandbox.workspace.merging import ASIDE, Merged, dividers_in, has_markers, merge_trees


def rebased_before_approval(context: RunContext, review: Review | None = None) -> bool:
    """The stale gate. True if the change has a new base, and so its stage must not go on."""
    run, rebasing = context.run, Rebasing.of(context.run)
    # A follow-up that is behind its branch could never be pushed.
    has_turn = run.continued_branch or rebasing.is_due or not rebasing.is_spent
    if run.kind != Run.Kind.CHANGE or not has_turn or not is_switched_on(run):
        return False
    try:
        head = newer_head(context)
    except UserError as error:
        # The work is worth keeping, and publishing will meet the same fault and wait for its remedy.
        context.tell(Event.Kind.NOTE, f"Could not see whether {branch_of(run)} has moved. {error}")
        return False
    if head:
        rebase(context, head, merged_onto(context, head), review)
    elif rebasing.is_due:
        with context.writing() as run:
            run.rebasing = rebasing.changed(is_due=False)
            run.save(update_fields=["rebasing"])
    return bool(head)


def rebased_before_push(context: RunContext, revision: Revision) -> bool:
    """False if the approved commit is to go out as it is."""
    run = context.run
    if not is_switched_on(run) or was_pushed(revision) or not (head := newer_head(context)):
        return False
    merged = merged_onto(context, head)
    adds_something = merged.tree != context.store.tree_of(head)
    if adds_something and not (merged.conflicts or run.continued_branch or Rebasing.of(run).is_due):
        moved = f"{run.base} has moved on to {head[:12]}. The approved commit still merges."
        context.tell(Event.Kind.PROGRESS, moved)
        return False
    review = Review(
        verdict=revision.review_verdict, notes=revision.review_notes, credited_to=revision.credited_to
    )
    rebase(context, head, merged, review)
    return True


def was_pushed(revision: Revision) -> bool:
    pushes = AuditEntry.objects.filter(action="branch.pushed", run_id=revision.run_id)
    return any(entry.detail.get("commit") == revision.commit for entry in pushes)


def is_switched_on(run: Run) -> bool:
    repository = Repository.objects.get(pk=run.repository_id)
    return bool(run.continued_branch) or Coordination.of(repository).stale_gate


def branch_of(run: Run) -> str:
    return run.continued_branch or run.base


def newer_head(context: RunContext) -> str | None:
    remote, branch = context.forge.remote(), branch_of(context.run)
    there = fetch_together((context.store.path, "head of", branch), lambda: remote_head(remote, branch))
    if there in (None, context.run.base_commit):
        return None
    head = fetch_together((context.store.path, branch), lambda: context.store.fetch(remote, branch))
    return head if head != context.run.base_commit else None


def merged_onto(context: RunContext, head: str) -> Merged:
    def may_write(path: str) -> bool:
        return context.policy.check_path(path, Access.WRITE).allowed

    trees = context.base_tree, context.restored_tree(), context.store.tree_of(head)
    return merge_trees(context.store, *trees, may_write=may_write)


def rebase(context: RunContext, head: str, merged: Merged, review: Review | None) -> None:
    store, branch = context.store, branch_of(context.run)
    base = store.snapshot(store.tree_of(head), context.policy)
    for settle in extensions().merges:
        merged = settle(context, base, merged)
    # What a pull request has added decides no command and no install.
    trusted = fork_point(context, context.run.base, head) if context.run.continued_branch else ""
    source = store.snapshot(store.tree_of(trusted), context.policy) if trusted else base
    projects = plan_projects(context.repository, source, store.nearest_tag(trusted or head), context.redactor)
    edits = edits_between(store, base.tree, merged.tree)
    paths = [printable_path(conflict.path) for conflict in merged.conflicts]
    context.forget_base()
    with context.writing() as run:
        detail = {"branch": branch, "old_base": run.base_commit, "new_base": head, "conflicts": paths}
        audit.record("run.rebased", actor=WORKER, target=str(run), run_id=run.pk, **detail)
        add_event(run, Event.Kind.PROGRESS, f"{branch} has moved on. Rebased the change onto {head[:12]}.")
        run.base_commit, run.trusted_commit = head, trusted
        run.evidence, run.rebasing = None, remembered(run, merged, review)
        run.projects = [project.model_dump(mode="json") for project in projects]
        ChangedFile.objects.filter(run=run).delete()
        save_edits(run, edits, merged.tree)
        run.save()
        if run.state == State.PUBLISHING:
            again = f"Nothing was pushed: {branch} has moved on, so the change needs a new approval."
            move(run, State.VERIFYING, reason=again)
        elif run.state != State.VERIFYING:
            move(run, State.VERIFYING, reason=f"{branch} has moved on, so the change is verified again.")

        if merged.conflicts:
            told = "\n".join(printable_path(f"{each.path}: {each.what}") for each in merged.conflicts)
            run.feedback = {"kind": "rebase_conflicts", "text": context.redactor.redact(told)}
            reason = f"The coder resolves conflicts with {branch} in {named(paths)}. That uses no repair."
            move(run, State.REPAIRING, reason=reason)
        elif not edits:
            run.revision = None
            reason = f"{branch} already holds this change, so there is nothing to approve or publish."
            move(run, State.COMPLETED, reason=reason)


def remembered(run: Run, merged: Merged, review: Review | None) -> dict[str, object]:
    before = Rebasing.of(run)
    marked = {each.path: each.own_dividers for each in merged.conflicts if each.own_dividers is not None}
    return before.changed(
        stage=run.stage,
        revision_id=run.revision_id or 0,
        is_spent=before.is_spent or not before.is_due,
        is_due=False,
        review=review or standing_review(run),
        marked=marked if merged.conflicts else None,
    )


def unresolved_conflicts(context: RunContext, tree: str) -> list[str]:
    """What is left of the last rebase's conflicts, as sentences for the coder."""
    marked = Rebasing.of(context.run).marked
    if marked is None:
        return []
    left = []
    for change in context.store.changes(context.base_tree, tree):
        if change.new is None:
            continue
        path, content = printable_path(change.path), context.store.read_blob(change.new.blob)
        if change.path.startswith(ASIDE):
            left.append(f"{path} is left from a conflict. Take what is needed from it, and delete it.")
        elif has_markers(content) or (change.path in marked and dividers_in(content) > marked[change.path]):
            left.append(f"{path} still holds a conflict marker: a line of <<<<<<<, ======= or >>>>>>>.")
    return left
