"""One model's attempt at one task: a run of the real pipeline, with this thread as its worker."""

import threading
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from runs.audit.actors import Actor
from runs.budgets.models import Call, Cap
from runs.core.actions.starting import create_run
from runs.core.models import Event, Run
from runs.core.states import ACTIVE, State
from runs.core.transitions import lock_run, move
from runs.evals.results import Result, Status
from runs.evals.sources import Source
from runs.evals.tasks import Task, patch_text
from runs.pipeline import services
from runs.pipeline.runner import OWN_FAULT, advance_run

MOST_OUTAGES = 3
# How the runner words an exception that is neither a user's nor a service's.


def start(task: Task, source: Source, model: str, max_cost_usd: Decimal, actor: Actor) -> Run:
    return create_run(
        source.repository,
        task.problem_statement.replace("\r\n", "\n").strip(),
        base=source.branch_at(task.base_commit),
        model=model,
        model_is_chosen=True,
        kind=Run.Kind.EVAL,
        max_cost_usd=max_cost_usd,
        actor=actor,
    )


def drive(run_id: int, stopping: threading.Event) -> Run:
    """Until the run ends or needs a person. It sits out short outages, as a worker would."""
    while not stopping.is_set():
        advance_run(run_id)
        run = Run.objects.get(pk=run_id)
        if run.state in ACTIVE:
            stopping.wait(1)
        elif run.resume_at and run.outages <= MOST_OUTAGES:
            if not stopping.wait(max((run.resume_at - timezone.now()).total_seconds(), 0)):
                go_on(run_id)
        else:
            break
    services.shared_sandbox().forget_run((run := Run.objects.get(pk=run_id)).key)
    return run


@transaction.atomic
def go_on(run_id: int) -> None:
    run = lock_run(run_id)
    move(run, State(run.left_state))


def result_of(run: Run, task: Task, *, cap_was_cut: bool, interrupted: bool) -> Result:
    """A result with a patch is unsolved until the judge says otherwise."""
    budget, revision = run.budget, run.revision if run.state == State.COMPLETED else None
    turns = Call.objects.filter(run_id=run.pk, status=Call.Status.CHARGED).count()
    status, reason = Status.UNSOLVED, run.reason
    if budget.reached == Cap.COST and cap_was_cut:
        status, reason = Status.SKIPPED, "The total cost cap was reached during this task."
    elif budget.reached:
        reason = f"The run reached its cap on {budget.reached} before it had finished."
    elif interrupted and run.state not in (State.COMPLETED, State.FAILED):
        status, reason = Status.SKIPPED, "Interrupted."
    elif run.state != State.COMPLETED and (run.state != State.FAILED or not turns or OWN_FAULT in reason):
        status, reason = (
            Status.ERROR,
            reason.partition(" The run tries again")[0].partition(" The work so")[0],
        )
    store = services.store_for(run.repository)
    return Result(
        instance_id=task.instance_id,
        model=run.model,
        status=status,
        reason=reason,
        verdict=revision.verdict if revision else "",
        flags=sorted({flag["kind"] for flag in revision.flags}) if revision else [],
        cost_usd=budget.cost_usd,
        tokens=budget.tokens,
        turns=turns,
        seconds=round(budget.work_seconds, 1),
        patch=patch_text(store.diff(store.tree_of(revision.parent), revision.tree)) if revision else "",
        log="".join(map(log_entry, run.events.exclude(kind=Event.Kind.OUTPUT).order_by("number"))),
    )


def log_entry(event: Event) -> str:
    details = [str(event.data[name]) for name in ("reason", "arguments", "result") if event.data.get(name)]
    return (
        f"{event.at:%H:%M:%S} {event.kind}: "
        + "\n".join([event.text, *details]).replace("\n", "\n    ")
        + "\n"
    )
