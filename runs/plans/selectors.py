from collections.abc import Sequence

from runs.core.models import Run
from runs.core.states import State
from runs.core.terms import Terms
from runs.plans.files import Mark
from runs.plans.models import Checklist, Item


def checklist_of(run: Run) -> Checklist | None:
    """None until a worker has read the file. A run with no plan file costs no query."""
    return Checklist.objects.filter(run=run).first() if Terms.model_validate(run.terms).plan_file else None


def current_item(checklist: Checklist) -> Item | None:
    return checklist.items.filter(line=checklist.current_line).first() if checklist.current_line else None


def failed_item(run: Run, checklist: Checklist) -> Item | None:
    """The task on which the run has paused, for a person to try again or to skip."""
    item = current_item(checklist) if run.state == State.PAUSED else None
    return item if item and item.state == Mark.FAILED else None


def still_to_do(items: Sequence[Item]) -> list[Item]:
    """In working order: a task comes after those under it, and not at all if one of them was skipped."""
    blocked = {line for item in items if item.is_skipped for line in (item.line, *item.parents)}
    left = [item for item in items if item.state != Mark.DONE and item.line not in blocked]
    return sorted(left, key=lambda item: (*item.parents, item.line, float("inf")))
