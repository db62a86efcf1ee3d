"""The one way in for a run on an issue or on a person's pull request."""

from dataclasses import replace

from django.db import transaction

from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.automation.threads import find_thread, start_in_thread, thread_for
from runs.automation.triggers.assignment import assignment_for
from runs.automation.triggers.forge_text import as_seen
from runs.automation.triggers.request import WorkRequest
from runs.core.models import Run
from runs.core.role_output import RoleOutput, pin_review
from runs.repos.models import Repository


@transaction.atomic
def start_work(repository: Repository, request: WorkRequest, *, actor: Actor) -> Run:
    """Raises ConflictError while the thread has a run at work, and UserError for any other refusal."""
    assignment = assignment_for(repository, request)
    thread = find_thread(repository, request.number) or thread_for(
        repository, request.number, is_pull=request.is_pull, title=request.title
    )
    run = start_in_thread(
        thread,
        task_of(request),
        role=assignment.role,
        kind=assignment.kind,
        requested_by=request.requested_by,
        actor=actor,
    )
    if request.head_commit:
        pin_review(run, request.number, request.head_commit)
    audit.record(
        "run.triggered",
        actor=actor,
        target=str(run),
        run_id=run.pk,
        subject=request.subject,
        requested_by=request.requested_by,
    )
    return run


def task_of(request: WorkRequest) -> str:
    parts = [as_seen(" ".join(request.title.split())) or request.subject, as_seen(request.body)]
    if comment := as_seen(request.comment):
        parts.append(f"{request.requested_by} asked, in a comment on {request.subject}:\n{comment}")
    return "\n\n".join(filter(None, parts))


def has_text_of(run: Run, request: WorkRequest) -> bool:
    """Whether the run was given the same title, body and commit, with or without a comment."""
    if request.is_pull and getattr(RoleOutput.of(run).review, "head_commit", None) != request.head_commit:
        return False
    text = task_of(replace(request, comment=""))
    return run.task == text or run.task.startswith(f"{text}\n\n{run.requested_by} asked, in a comment")
