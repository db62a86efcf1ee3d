import time
from decimal import Decimal

import pytest

from policy import UserError
from runs.budgets.models import DEFAULT_WORK_SECONDS, Budget
from runs.core import actions
from tests.support.calculator import CODE, FINISH, FIX, script
from tests.support.docker import containers_of_run
from tests.support.model_server import call, hang

UNTESTED = {"calc.py": CODE}


def wander(seen):
    return call("grep_search", pattern=f"needle{seen.turn}")


def test_the_cost_cap_is_never_passed_and_only_a_higher_one_resumes_the_run(workshop):
    run = workshop.start_untested(script([wander]), max_cost_usd=0.04)

    assert (run.state, run.budget.reached) == ("paused", "cost")
    assert 0 < run.budget.cost_usd <= Decimal("0.04")
    assert all(seen.body["max_tokens"] < 16_000 for seen in workshop.model.requests)
    with pytest.raises(UserError, match="max_cost_usd above"):
        actions.resume(run.pk, actor=workshop.actor)

    spent = len(workshop.asked("coder"))
    workshop.model.script = script([wander] * spent + [FIX, FINISH])
    actions.resume(run.pk, max_cost_usd=3, actor=workshop.actor)
    assert workshop.work().state == "awaiting_publish_approval"


@pytest.mark.parametrize(
    ("cap", "limit"),
    [
        ("tokens", {"max_tokens": 6_000}),
        ("steps", {"max_steps": 3}),
        ("turns", {"max_turns": 3}),
        ("time", {"max_work_seconds": 0}),
    ],
)
def test_every_other_cap_pauses_the_run_and_resuming_allows_more(workshop, cap, limit):
    run = workshop.queue(script([wander] * 6 + [FIX, FINISH]), files=UNTESTED)
    Budget.objects.update(**limit)

    run = workshop.work()
    assert (run.state, run.budget.reached) == ("paused", cap)

    actions.resume(run.pk, actor=workshop.actor)
    assert workshop.work().state == "awaiting_publish_approval"


def test_m8_an_unknown_price_is_not_zero_and_the_turn_cap_still_holds(workshop):
    run = workshop.start_untested(script([wander]), model="anthropic:home-grown")
    assert (run.budget.cost_usd, run.budget.reached) == (None, "turns")
    assert len(workshop.asked("coder")) == 40


@pytest.mark.postgresql
def test_cancel_ends_a_silent_model_stream(workshop):
    run = workshop.queue(script(planner=[hang()]), files=UNTESTED)
    worker = workshop.work_in_background()
    assert workshop.model.hanging.wait(180)

    actions.cancel(run.pk, actor=workshop.actor)

    assert workshop.model.hung_up.wait(30)
    worker.join()
    assert workshop.states()[-2:] == ["planning", "cancelled"]


@pytest.mark.starts_ahead
def test_cancel_kills_a_running_container_whose_output_shows_live(workshop):
    run = workshop.queue(project={"test_command": "echo under way; sleep 500"}, files=UNTESTED)
    worker = workshop.work_in_background()
    while not run.events.filter(kind="output", text__contains="under way").exists():
        assert worker.is_alive(), workshop.reload().reason
        time.sleep(0.1)
    assert containers_of_run(run)

    actions.cancel(run.pk, actor=workshop.actor)

    worker.join(60)
    assert not worker.is_alive()
    assert containers_of_run(run) == []
    assert workshop.reload().state == "cancelled"


@pytest.mark.parametrize(("last_call", "paused_in"), [(call("run_tests"), "coding"), (FINISH, "verifying")])
def test_time_is_charged_as_it_passes_and_checked_before_any_container(workshop, last_call, paused_in):
    def dawdle(seen):
        Budget.objects.update(work_seconds=DEFAULT_WORK_SECONDS - 0.05)
        time.sleep(0.1)
        return last_call

    run = workshop.start_untested(script([FIX, dawdle]))
    assert (run.budget.reached, run.left_state) == ("time", paused_in)
    assert not run.events.filter(text="run_tests").exists()
