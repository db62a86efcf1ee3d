"""Keeps the ledger for a worker's calls, however they end. Locks go in one order: the run, then the caps."""

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils import timezone

from policy import StoppedError
from runs.budgets import ledger
from runs.budgets.caps import budget_by_id
from runs.budgets.models import Budget, Call
from runs.budgets.prices import own_price, price_of, worst_price
from runs.core.models import Event, Run
from runs.core.transitions import lock_run
from runs.pipeline.context import RunContext
from runs.pipeline.model_choice import admit
from runs.providers import Usage

RETRY_SECONDS = 0.5
# Well above what the large hosted models write, so that the estimate of a cut reply errs high.
FASTEST_TOKENS_A_SECOND = 500


def reserve(context: RunContext, role: str, model: str, *, input_tokens: int, wanted: int) -> Call:
    """Waits while only the reservations of other calls are in the way: most of each comes back."""
    has_told = False
    while True:
        try:
            with context.lease.writing() as run:
                admit(run, role, model)
                call = Call(
                    run_id=run.pk,
                    repository_id=run.repository_id,
                    user_id=run.owner_id,
                    lease=run.lease,
                    model=model,
                    role=role,
                    input_tokens=input_tokens,
                    output_tokens=wanted,
                )
                return ledger.reserve(budget_by_id(run.budget_id), call)
        except ledger.MonthlyCapError as reached:
            with context.lease.writing() as run:
                Budget.objects.filter(pk=run.budget_id).update(held_under=reached.held_under)
            raise
        except ledger.ReservedByOthersError as waiting:
            if not has_told:
                context.tell(Event.Kind.PROGRESS, str(waiting))
                has_told = True
        settle_abandoned_calls()
        with context.lease.clock.waiting():
            if context.lease.stopped.wait(RETRY_SECONDS):
                raise StoppedError


def charge(run: Run, call: Call, usage: Usage) -> None:
    cost = price_of(call.model, usage, own_price(call.model))
    run.budget = budget_by_id(run.budget_id)
    ledger.settle(run.budget, call.pk, usage, cost, Call.Status.CHARGED)


# The next three ask for no lease: the money is spent whoever holds the run now.


@transaction.atomic
def charge_unused_reply(call: Call, usage: Usage) -> None:
    charge(lock_run(call.run_id), call, usage)


@transaction.atomic
def charge_cut_reply(call: Call, seconds: float | None = None) -> None:
    """All of the input, and as much output as there was time for: `seconds`, or since it was reserved."""
    if seconds is None:
        seconds = max((timezone.now() - call.at).total_seconds(), 0)
    written = min(call.output_tokens, int(seconds * FASTEST_TOKENS_A_SECOND))
    cost = worst_price(call.model, call.input_tokens, written, own_price(call.model))
    usage = Usage(input_tokens=call.input_tokens, output_tokens=written)
    ledger.settle(lock_run(call.run_id).budget, call.pk, usage, cost, Call.Status.ESTIMATED)


@transaction.atomic
def release(call: Call) -> None:
    ledger.release(lock_run(call.run_id).budget, call.pk)


def settle_abandoned_calls() -> None:
    """A worker that died took the usage with it. If it was only slow, its own figures replace these."""
    held = Run.objects.filter(pk=OuterRef("run_id"), lease=OuterRef("lease"), lease_expires_at__gt=Now())
    abandoned = Call.objects.filter(ledger.RESERVED, ~Exists(held))
    for call in list(abandoned):
        with transaction.atomic():
            lock_run(call.run_id)
            if abandoned.filter(pk=call.pk).exists():
                charge_cut_reply(call)
