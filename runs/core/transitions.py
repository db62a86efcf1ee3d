"""The only writer of a run's state."""

from datetime import datetime
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.core.amendments import drop_waiting_amendment
from runs.core.approvals import shortfall
from runs.core.errors import ConflictError
from runs.core.events import add_event
from runs.core.models import Approval, Event, Run
from runs.core.pull_threads import look_again
from runs.core.queue import wake_worker_for_run
from runs.core.request_ids import current_request_id
from runs.core.states import ACTIVE, ENDED, WAITS, State, can_move
from runs.metrics.families import STAGE_TIME
from runs.metrics.recording import record, timing
from runs.options import current_options
from runs.statements import Prepared, update

RUN_COLUMNS = [field.attname for field in Run._meta.concrete_fields]


def lock_run(run_id: int) -> Run:
    """Every write to a run begins here, inside a transaction, and so sees the latest state."""
    if not (found := locked_runs(run_id)):
        raise Run.DoesNotExist(f"There is no run {run_id}.")
    *values, allowed_providers = found[0]
    run = Run.from_db(DEFAULT_DB_ALIAS, RUN_COLUMNS, values)
    run.allowed_providers = allowed_providers
    return run


@Prepared
def locked_runs(run_id: int) -> QuerySet[Run, tuple[Any, ...]]:
    runs = Run.objects.select_for_update(of=("self",)).filter(pk=run_id)
    return runs.values_list(*RUN_COLUMNS, "repository__allowed_providers")


def move(run: Run, target: State, *, reason: str = "", resume_at: datetime | None = None) -> None:
    """Saves a locked run in its new state, together with any other field that the caller has set."""
    if not transaction.get_connection().in_atomic_block:
        raise RuntimeError("A run moves only inside the transaction that locked it.")
    current = State(run.state)
    is_check, is_eval = run.kind == Run.Kind.CHECK, run.kind == Run.Kind.EVAL
    is_answer = run.kind in (Run.Kind.ANSWER, Run.Kind.MEMORY)
    kind = {"is_check": is_check, "is_eval": is_eval, "is_answer": is_answer}
    if not can_move(current, target, left=run.left_state, is_chat=run.kind == Run.Kind.CHAT, **kind):
        raise ConflictError(
            f"Run {run.pk} is {current.label.lower()}, so it cannot be {target.label.lower()}."
        )
    if target == State.PUBLISHING and not Approval.objects.filter(revision=run.revision_id).exists():
        raise ConflictError(f"Nobody has approved the current revision of run {run.pk}.")
    # After a wait the commit may be out already. Only the worker can tell, and it counts again before a push.
    if target == State.PUBLISHING and current not in WAITS and (lacking := shortfall(run)):
        raise ConflictError(lacking)

    now = timezone.now()
    if current in ACTIVE and current != State.QUEUED:
        record(*timing(STAGE_TIME, current.value, seconds=(now - run.state_since).total_seconds()))
    run.state, run.state_since = target, now
    run.reason = current_options().redactor.redact(reason)
    run.left_state = current if target in WAITS else ""
    run.resume_at = resume_at
    if current not in WAITS and target not in WAITS:
        run.stage += 1
        run.outages = run.lost_workers = 0
    if target not in ACTIVE:
        # The worker that held the run sees its lease gone, stops, and can write nothing more.
        run.lease, run.lease_expires_at = "", None
    elif not run.lease:
        run.woken_at = run.state_since
        run.request_id = current_request_id() or run.request_id
        wake_worker_for_run(run.pk)
    if target in ENDED and run.revision_id:
        drop_waiting_amendment(run)
    if target in ENDED and run.thread_id:
        # Feedback may have waited for this run. After the commit, since others lock the thread first.
        transaction.on_commit(partial(look_again, run.thread_id))
    update(run)
    add_event(run, Event.Kind.STATE, target.label, state=target.value, reason=run.reason)
