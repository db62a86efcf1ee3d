"""Takes a run through its stages until it ends or waits, and turns each kind of fault into a state."""

from collections.abc import Callable
from datetime import timedelta

import structlog
from django.db.models import F
from django.utils import timezone

from policy import OutageError, StoppedError, UserError
from runs.agent.commands import NeedsPermissionError
from runs.agent.questions import NeedsAnswerError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.budgets.caps import CapReachedError
from runs.core.amendments import waiting_amendment
from runs.core.models import CommandRequest, Run
from runs.core.request_ids import caused_by
from runs.core.states import ACTIVE, State
from runs.core.transitions import move
from runs.pipeline import services
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import extensions
from runs.pipeline.leases import Lease, keeper
from runs.pipeline.model_calls import NeedsAttentionError
from runs.pipeline.outages import DATABASE_FAULTS, as_outage, wait_for_database
from runs.pipeline.people import report_unread_messages, wait_for_answer
from runs.pipeline.stages import agents, amending, checking, preparing, publishing, verifying
from runs.pipeline.turnstile import turnstile

STAGES: dict[str, Callable[[RunContext], None]] = {
    State.QUEUED: preparing.begin,
    State.PREPARING: preparing.prepare,
    State.PLANNING: agents.plan,
    State.CODING: agents.code,
    State.VERIFYING: verifying.verify,
    State.REPAIRING: agents.code,
    State.REVIEWING: agents.review,
    State.PUBLISHING: publishing.publish,
}
STAGES_OF_A_CHECK = STAGES | {State.VERIFYING: checking.check_setup}
OWN_FAULT = "ForgeAI hit a fault of its own"
MAX_LOST_WORKERS = 10
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 300

log = structlog.get_logger()


def advance_run(run_id: int) -> None:
    lease = None if keeper.closing else Lease.claim(run_id)
    if lease is None:
        return
    request_id = Run.objects.values_list("request_id", flat=True).get(pk=run_id)
    with keeper.keeping(lease), structlog.contextvars.bound_contextvars(run=run_id), caused_by(request_id):
        try:
            try:
                run_stages(lease)
            except StoppedError:
                raise
            except Exception as fault:
                record_once_possible(lease, as_outage(fault))
        except StoppedError:
            let_go(lease)
        finally:
            turnstile.leave(lease)


def record_once_possible(lease: Lease, fault: Exception) -> None:
    while True:
        try:
            with lease.writing() as run:
                record_fault(run, fault)
        except DATABASE_FAULTS as failure:
            wait_for_database(lease, failure)
        else:
            return


def let_go(lease: Lease) -> None:
    try:
        # Whoever took the run over counted this worker as dead, but it was only frozen or cut off.
        taken = Run.objects.filter(pk=lease.run_id, lost_workers__gt=0).exclude(lease__in=("", lease.token))
        if not keeper.closing:
            taken.update(lost_workers=F("lost_workers") - 1)
        lease.hand_over()
        log.info("let go of the run")
    except DATABASE_FAULTS as fault:
        log.warning("could not hand the run over; its lease will run out", error=repr(fault))


def run_stages(lease: Lease) -> None:
    with RunContext(lease) as context:
        if lease.taken_over:
            clear_up_after_lost_worker(context.run)
        elif context.run.outages:
            remove_leftovers(context.run)
        stages = STAGES_OF_A_CHECK if context.run.kind == Run.Kind.CHECK else STAGES
        added = extensions()
        while context.run.state in ACTIVE:
            if lease.stopped.is_set():
                raise StoppedError
            log.info("stage", state=context.run.state)
            if amendment := waiting_amendment(context.run):
                amending.amend(context, amendment)
            elif not any(gate(context) for gate in added.gates.get(context.run.state, ())):
                added.stages.get((context.run.kind, context.run.state), stages[context.run.state])(context)
        log.info("run left the worker", state=context.run.state)


def clear_up_after_lost_worker(run: Run) -> None:
    if run.lost_workers > MAX_LOST_WORKERS:
        raise NeedsAttentionError(
            f"{run.lost_workers} workers in a row died on this step. Check their logs and memory, "
            "then resume the run."
        )
    remove_leftovers(run)


def remove_leftovers(run: Run) -> None:
    """What a dead worker left, or a living one could not remove while Docker was away."""
    try:
        services.shared_sandbox().remove_leftovers(run.key)
    except OutageError as error:
        log.warning("could not look for the run's old containers; they expire", error=str(error))


def record_fault(run: Run, fault: Exception) -> None:
    if handle := extensions().faults.get(run.kind):
        handle(run, fault)
        return
    publishing_failed = run.state == State.PUBLISHING
    match fault:
        case NeedsPermissionError():
            CommandRequest.objects.create(
                run=run,
                call_id=fault.call_id,
                command=fault.command,
                project=fault.project,
                reason=str(fault),
            )
            move(run, State.AWAITING_INPUT, reason="The coder asks to run a command. Allow or refuse it.")
        case NeedsAnswerError():
            wait_for_answer(run, fault)
        case CapReachedError():
            run.budget.reached = fault.cap
            run.budget.save(update_fields=["reached"])
            move(run, State.PAUSED, reason=str(fault))
        case OutageError() | OSError():
            pause_for_outage(run, fault)
        case NeedsAttentionError():
            move(run, State.PAUSED, reason=str(fault))
        case _ if publishing_failed:
            kept = "The approval is kept: once that is put right, resume the run."
            move(run, State.PAUSED, reason=f"Publishing failed. {explain(fault)} {kept}")
        case _ if amendment := waiting_amendment(run):
            amending.refuse(run, amendment, explain(fault))
        case _:
            move(run, State.FAILED, reason=explain(fault))
    report_unread_messages(run)
    if publishing_failed:
        audit.record("push.interrupted", actor=WORKER, target=str(run), run_id=run.pk, reason=run.reason)
    log.info("run stopped", state=run.state, reason=run.reason)


def pause_for_outage(run: Run, fault: OutageError | OSError) -> None:
    asked_for = (fault.retry_after or 0) if isinstance(fault, OutageError) else 0
    delay = min(max(FIRST_RETRY_SECONDS * 2 ** min(run.outages, 10), asked_for), LONGEST_RETRY_SECONDS)
    run.outages += 1
    reason = f"{fault} The run tries again by itself in {delay:.0f} seconds."
    move(run, State.PAUSED, reason=reason, resume_at=timezone.now() + timedelta(seconds=delay))


def explain(fault: Exception) -> str:
    if isinstance(fault, UserError):
        return str(fault)
    log.error("a fault of our own", exc_info=fault)
    return (
        f"{OWN_FAULT} ({type(fault).__name__}), through no fault of yours. "
        "The worker's log has the details; please report it."
    )
