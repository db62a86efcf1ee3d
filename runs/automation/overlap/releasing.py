"""Lets a run go on once the pull request that it waits for is no longer open."""

from django.db import transaction

from runs.automation.holds import holds_in_force, release
from runs.automation.models import Hold
from runs.core.models import Thread
from runs.core.rebasing import Rebasing
from runs.core.transitions import lock_run
from runs.repos.automation.coordination import Coordination


def release_overlaps() -> None:
    holds = list(holds_in_force().filter(kind=Hold.Kind.OVERLAP))
    threads = Thread.objects.filter(pull_number__in={hold.number for hold in holds})
    states = {(each.repository_id, each.pull_number): each.pull_state for each in threads}
    for hold in holds:
        state = states.get((hold.run.repository_id, hold.number))
        if state == Thread.PullState.MERGED:
            release_for_rebase(hold)
        elif state != Thread.PullState.OPEN:
            release(hold, f"Pull request #{hold.number} was closed.")
        elif not Coordination.of(hold.run.repository).overlap_queue:
            release(hold, "The overlap queue was switched off.")


@transaction.atomic
def release_for_rebase(hold: Hold) -> None:
    run = lock_run(hold.run_id)
    if holds_in_force().filter(pk=hold.pk).exists():
        run.rebasing = Rebasing.of(run).changed(is_due=True)
        run.save(update_fields=["rebasing"])
        release(hold, f"Pull request #{hold.number} was merged.")
