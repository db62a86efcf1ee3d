"""Histories that chance would seldom write. They are judged like the random ones."""

from functools import partial

from runs.core import actions
from tests.runs.pipeline.machine import deeds
from tests.support import calculator


def begin_approved(world):
    world.rewind()
    deeds.approve_as_read(world, world.actor("cy"), deeds.current_commit(world), None)


def writes_until(point, world, dice):
    """Counted in a rehearsal, since each new gate adds one."""
    counted = []

    def count_and_die():
        counted.append(world.shifts[-1].passed["after write"])
        deeds.die(world, dice, point)

    world.work({(point, 1): count_and_die})
    begin_approved(world)
    return counted[0]


def frozen_while_the_run_is_cancelled(point, world, dice):
    """After its last write, so that only the lease's confirmation can stop it."""

    def meanwhile():
        deeds.lose_to_outage(world, dice)
        actions.cancel(world.run_id, actor=world.admin)
        world.record.stopped = True

    world.work({("after write", writes_until(point, world, dice)): meanwhile})
    assert world.run.state == "cancelled"


def dead_before_its_pull_request_is_recorded(world, dice):
    world.work({("after pull request", 1): partial(deeds.die, world, dice, "after pull request")})
    (pull,) = world.forge.hosted.pulls
    pull["state"] = "closed"
    deeds.time_passes(world, dice)
    world.work()
    assert world.run.state == "completed"


def overtaken_by_the_base(world, dice):
    world.move_base({"calc.py": f"# Theirs\n{calculator.CODE}"})
    world.work()


# Each begins once the run is approved.
PLOTS = {
    "frozen before the push": partial(frozen_while_the_run_is_cancelled, "before push"),
    "frozen before the pull request": partial(frozen_while_the_run_is_cancelled, "before pull request"),
    "dead after the pull request": dead_before_its_pull_request_is_recorded,
    "overtaken by the base": overtaken_by_the_base,
}
