"""Histories that chance would seldom write. They are judged like the random ones."""

from functools import partial

from runs.core import actions
from tests.runs.pipeline.machine import deeds
from tests.support import calculator


def frozen_while_the_run_is_cancelled(write, world, dice):
    def meanwhile():
        deeds.lose_to_outage(world, dice)
        actions.cancel(world.run_id, actor=world.admin)
        world.record.stopped = True

    world.work({("after write", write): meanwhile})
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
    "frozen before the push": partial(frozen_while_the_run_is_cancelled, 1),
    "frozen before the pull request": partial(frozen_while_the_run_is_cancelled, 2),
    "dead after the pull request": dead_before_its_pull_request_is_recorded,
    "overtaken by the base": overtaken_by_the_base,
}
