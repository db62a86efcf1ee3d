"""Holds a run as `blocked` for issues or pull requests, and lets it go on."""

from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import QuerySet

from runs.audit.actors import Actor
from runs.automation.models import Hold
from runs.core.actions.decisions import checked_comment, record_decision, require_state
from runs.core.errors import ConflictError, ForbiddenError
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.permissions import may_decide
from runs.core.selectors import get_run
from runs.core.states import State
from runs.core.transitions import lock_run, move


def holds_in_force() -> QuerySet[Hold]:
    holds = Hold.objects.filter(overridden=False, run__state=State.BLOCKED)
    return holds.select_related("run__repository").order_by("pk")


def hold(run: Run, kind: Hold.Kind, waits: Mapping[int, str], reason: str) -> bool:
    """Blocks a locked run for these numbers, each with its detail. False if none is left to wait for."""
    rows = Hold.objects.filter(run=run, kind=kind)
    rows.filter(overridden=False).delete()
    overridden = set(rows.values_list("number", flat=True))
    due = [Hold(run=run, kind=kind, number=number, detail=waits[number]) for number in sorted(waits)]
    if due := [each for each in due if each.number not in overridden]:
        Hold.objects.bulk_create(due)
        move(run, State.BLOCKED, reason=reason)
    return bool(due)


@transaction.atomic
def release(over: Hold, why: str) -> None:
    """Safe to repeat. With its last hold gone, the run returns to the state that it left."""
    run = lock_run(over.run_id)
    if holds_in_force().filter(pk=over.pk).delete()[0]:
        add_event(run, Event.Kind.PROGRESS, why)
        go_on_if_free(run)


@transaction.atomic
def override_holds(
    run_id: int, *, numbers: Collection[int] | None = None, comment: str = "", actor: Actor
) -> Run:
    """`numbers` are those that the person saw, so that a late click overrides no later wait."""
    get_run(actor, run_id)
    if not may_decide(actor):
        raise ForbiddenError("Only someone who may approve changes can override a wait. Ask an approver.")
    run = lock_run(run_id)
    require_state(run, {State.BLOCKED}, "let through")
    comment = checked_comment(comment)
    chosen = [each for each in holds_in_force().filter(run=run) if numbers is None or each.number in numbers]
    if not chosen:
        raise ConflictError(f"Run {run.pk} does not wait for that. Read what it waits for now, then decide.")
    Hold.objects.filter(pk__in=[each.pk for each in chosen]).update(overridden=True)
    words = f"overrode the wait for {', '.join(map(str, chosen))}"
    waits = [{"kind": each.kind, "number": each.number, "detail": each.detail} for each in chosen]
    record_decision(run, "run.wait_overridden", words, comment, actor, waits=waits)
    go_on_if_free(run)
    return run


def go_on_if_free(run: Run) -> None:
    if not holds_in_force().filter(run=run).exists():
        move(run, State(run.left_state))
