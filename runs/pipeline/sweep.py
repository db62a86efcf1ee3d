"""Finds the work that no action will bring: lost workers' runs and calls, and pauses now over."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Now
from django.utils import timezone

from runs.budgets.models import Cap, Limit
from runs.budgets.monthly import Terms
from runs.core.jobs import ANSWER_SECONDS
from runs.core.models import Job, Run
from runs.core.queue import wake_worker_for_job, wake_worker_for_run
from runs.core.states import ACTIVE, State
from runs.core.transitions import lock_run, move
from runs.pipeline.spending import settle_abandoned_calls

# A lost worker's run may be queued behind others, so it is not woken again at every sweep.
REWAKE_AFTER = timedelta(seconds=10)
JOB_REWAKE_AFTER = timedelta(seconds=2)
BATCH = 200


def sweep() -> None:
    now = timezone.now()
    unannounced = Q(woken_at__lte=F("lease_expires_at")) | Q(woken_at__lt=Now() - REWAKE_AFTER)
    neglected = Run.objects.filter(unannounced, state__in=ACTIVE, lease_expires_at__lt=Now())
    for run_id in list(neglected.order_by("woken_at").values_list("pk", flat=True)[:BATCH]):
        if neglected.filter(pk=run_id).update(woken_at=Now()):
            wake_worker_for_run(run_id)

    due = Run.objects.filter(state=State.PAUSED, resume_at__lte=now)
    for run_id in list(due.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            run = lock_run(run_id)
            if run.state == State.PAUSED and run.resume_at and run.resume_at <= now:
                move(run, State(run.left_state))

    settle_abandoned_calls()
    resume_runs_held_by_monthly_caps()

    for job in Job.objects.filter(created_at__lt=now - JOB_REWAKE_AFTER)[:BATCH]:
        if now - job.created_at > timedelta(seconds=2 * ANSWER_SECONDS):
            job.delete()
        elif job.status == Job.Status.WAITING:
            wake_worker_for_job(job.pk)


def resume_runs_held_by_monthly_caps() -> None:
    """Once the month, a cap or a price is another. The run's next call decides whether that is enough.

    Done here and not by the action that changes a cap: a worker locks its run and then the caps, so
    nothing may lock them the other way round.
    """
    held = Run.objects.filter(state=State.PAUSED, budget__reached=Cap.MONTHLY)
    if not (rows := list(held.values_list("pk", "repository_id", "owner_id", "budget__held_under"))):
        return
    terms = Terms(Limit.objects.all())
    for run_id, repository_id, owner_id, held_under in rows:
        if terms.mark(repository_id, owner_id) == held_under:
            continue
        with transaction.atomic():
            run = lock_run(run_id)
            if run.state == State.PAUSED and run.budget.reached == Cap.MONTHLY:
                run.budget.reached = ""
                run.budget.save(update_fields=["reached"])
                move(run, State(run.left_state))
