from django.db import transaction

from runs.audit.actors import Actor
from runs.core.actions.decisions import lock_to_steer, record_decision
from runs.core.errors import ConflictError
from runs.core.models import Run
from runs.core.states import State
from runs.core.transitions import move
from runs.plans.selectors import checklist_of, failed_item


@transaction.atomic
def skip_task(run_id: int, *, line: int | None = None, rest: bool = False, actor: Actor) -> Run:
    """Leaves the failed task at `[!]`. With its `line`, a late click cannot skip the next one."""
    run = lock_to_steer(run_id, actor)
    checklist = checklist_of(run)
    item = failed_item(run, checklist) if checklist else None
    if checklist is None or item is None or line not in (None, item.line):
        raise ConflictError(f"Run {run.pk} is not paused on that failed task, so there is nothing to skip.")
    item.is_skipped, checklist.stops = True, rest
    item.save()
    checklist.save()
    words = f"skipped the task on line {item.line}" + (" and all that are left" if rest else "")
    record_decision(run, "run.task_skipped", words, "", actor, line=item.line, rest=rest)
    move(run, State(run.left_state))
    return run
