"""What people do about a run's pull request. The web process imports this, so it asks no forge itself."""

import re

from django.db import transaction

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.automation.pulls.deeds import JOB, MERGE_METHODS, Deed, is_allowed
from runs.automation.pulls.starting import start_follow_up
from runs.core.actions.inputs import MAX_COMMENT, checked_text
from runs.core.errors import ConflictError, ForbiddenError, NotFoundError
from runs.core.jobs import ask_worker
from runs.core.models import Run, Thread
from runs.core.permissions import may_decide, require_role
from runs.core.pull_threads import look_again, pull_of
from runs.core.selectors import get_run
from runs.repos.automation.pulls import PullRules

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
NOT_ALLOWED = (
    "That is switched off for this repository. "
    "An admin can allow it under the repository's Settings, Automation, Pull requests."
)


def get_pull(run: Run) -> Thread:
    if thread := pull_of(run):
        return thread
    raise NotFoundError(f"Run {run.pk} has no pull request.")


def ask_for_follow_up(run_id: int, task: str, *, actor: Actor) -> Run:
    run = get_run(actor, run_id)
    require_role(actor, Role.OPERATOR, "ask for a follow-up")
    thread = get_pull(run)
    request = f"{actor.name} asked:\n{checked_text(task, 'task', MAX_COMMENT, required=True)}"
    return start_follow_up(thread, request, cause="console", actor=actor)


def refresh_pull(run_id: int, *, actor: Actor) -> Thread:
    """A worker asks the forge within seconds."""
    run = get_run(actor, run_id)
    require_role(actor, Role.OPERATOR, "have a pull request read again")
    look_again((thread := get_pull(run)).pk)
    return thread


def act_on_pull(run_id: int, deed: Deed, *, commit: str, method: str = "merge", actor: Actor) -> Thread:
    """`commit` is the head that the person saw. Repeating what has been done does nothing."""
    with transaction.atomic():
        run = get_run(actor, run_id)
        require_role(actor, Role.APPROVER, "mark ready, merge or delete a branch")
        if not may_decide(actor):
            raise ForbiddenError("Only someone who may approve changes can do this. Do it in the console.")
        thread = get_pull(run)
        if not is_allowed(deed, PullRules.of(run.repository)):
            raise ForbiddenError(NOT_ALLOWED)
        if not COMMIT.fullmatch(commit):
            raise UserError("The commit must be the whole id of the pull request's head.")
        if method not in MERGE_METHODS:
            raise UserError(f"The method must be one of: {', '.join(MERGE_METHODS)}.")
        facts = {"deed": deed.value, "commit": commit} | ({"method": method} if deed == Deed.MERGE else {})
        # Before the forge is called, so that nothing can happen there without a name on record.
        audit.record(
            "pull.asked",
            actor=actor,
            target=str(run),
            run_id=run.pk,
            pull_request=thread.pull_number,
            **facts,
        )
    if refusal := ask_worker(JOB, run_id=run.pk, asked_by=actor.name, **facts).get("refusal"):
        raise ConflictError(refusal)
    return get_pull(run)
