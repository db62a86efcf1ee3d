"""Finds a thread, and starts a run in it."""

from django.db import transaction
from django.db.models import Q

from runs.audit.actors import Actor
from runs.automation.status.expecting import expect_report
from runs.budgets.caps import default_run_cap
from runs.core.actions.inputs import MAX_TASK, checked_text
from runs.core.actions.starting import create_run, usable_model
from runs.core.errors import ConflictError
from runs.core.models import Run, Thread
from runs.core.selectors import get_repository
from runs.core.states import ENDED
from runs.core.typed_text import redact_typed
from runs.repos.models import Repository


def find_thread(repository: Repository, number: int) -> Thread | None:
    """Issues and pull requests share one series of numbers."""
    return repository.threads.filter(Q(issue_number=number) | Q(pull_number=number)).first()


def thread_for(repository: Repository, number: int, *, is_pull: bool, title: str) -> Thread:
    subject = {"pull_number" if is_pull else "issue_number": number}
    return repository.threads.get_or_create(**subject, defaults={"title": redact_typed(title)})[0]


@transaction.atomic
def start_in_thread(
    thread: Thread,
    task: str,
    *,
    role: str = "",
    requested_by: str = "",
    kind: Run.Kind = Run.Kind.CHANGE,
    actor: Actor,
) -> Run:
    """One run at a time. While the thread's own pull request is open, a change goes onto its branch."""
    thread = Thread.objects.select_for_update(no_key=True).get(pk=thread.pk)
    if going_on := thread.runs.exclude(state__in=ENDED).first():
        raise ConflictError(f"Run {going_on.pk} is still at work on {thread}. Wait for it, or cancel it.")
    repository = get_repository(actor, thread.repository_id)
    run = create_run(
        repository,
        checked_text(task, "task", MAX_TASK, required=True),
        model=usable_model("", repository),
        kind=kind,
        role=role,
        max_cost_usd=default_run_cap(),
        actor=actor,
    )
    run.thread, run.role, run.requested_by = thread, role, requested_by
    if kind == Run.Kind.CHANGE and thread.pull_state == Thread.PullState.OPEN:
        run.continued_branch = thread.branch
    run.save(update_fields=["thread", "role", "requested_by", "continued_branch"])
    expect_report(thread, run)
    return run
