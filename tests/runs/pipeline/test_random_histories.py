"""Random people do random things while workers die, freeze and fail. The remote is judged after each step.

FORGEAI_TEST_HISTORIES=300 makes that many examples of 40 steps, from a new seed.
"""

import os
from random import Random

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from runs.core.states import ENDED
from tests.runs.pipeline.machine import deeds
from tests.runs.pipeline.machine.plots import PLOTS, begin_approved
from tests.runs.pipeline.machine.world import World

CAMPAIGN = int(os.environ.get("FORGEAI_TEST_HISTORIES", 0))


class History(RuleBasedStateMachine):
    """One rule, which weighs the deeds: Hypothesis leaves rules out at random, and few runs would get far."""

    def __init__(self, world):
        super().__init__()
        self.world = world

    @initialize(seed=st.integers(0, 2**32))
    def start(self, seed):
        self.dice = Random(seed)
        self.begin(self.dice)

    def begin(self, dice):
        self.world.tell("A new history begins.")
        self.world.rewind()
        if dice.random() < 0.1:
            self.world.start_run(dice.choice(["ann", "olga"]), plan_approval=dice.random() < 0.5)

    @rule()
    def step(self):
        dice = self.dice
        deeds.something_happens(self.world, dice)
        if (state := self.world.run.state) in ENDED:
            self.world.counts[state] += 1
            for deed in (deeds.approve, deeds.resume, deeds.time_passes, deeds.deliver):
                deeds.attempt(deed, self.world, dice)
            self.begin(dice)

    def teardown(self):
        self.world.judge_remote()


def test_no_history_publishes_an_unapproved_commit(workshop, monkeypatch):
    world = World(workshop, monkeypatch)
    limits = settings(
        max_examples=CAMPAIGN or 4,
        stateful_step_count=40,
        derandomize=not CAMPAIGN,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    @settings(limits, max_examples=len(PLOTS))
    @given(st.sampled_from(sorted(PLOTS)))
    def act_out(name):
        begin_approved(world)
        world.counts["plots"] += 1
        PLOTS[name](world, Random(0))

    with world.rewinding():
        act_out()
        assert world.counts["plots"] == len(PLOTS)
        run_state_machine_as_test(lambda: History(world), settings=limits)

    print(dict(sorted(world.counts.items())))
    assert world.counts["pushes"] >= 5 and world.counts["completed"] >= 3 and world.counts["deaths"] >= 3
    assert world.counts["rebases"] >= 1
