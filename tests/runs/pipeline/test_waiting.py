"""A run that waits for its turn says so, and is not charged for it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.db import connection

from runs.core import actions
from runs.core.models import Run
from runs.pipeline import leases, work_clock
from runs.pipeline.leases import Lease
from runs.pipeline.live_output import watching
from runs.pipeline.runner import advance_run
from runs.pipeline.work_clock import WorkClock
from runs.providers import preload_sdks
from sandbox.slots import Slots
from tests.support.calculator import CODE, FINISH, script
from tests.support.model_server import hang
from tests.support.waiting import wait_until


@pytest.fixture
def clock(monkeypatch):
    """Work time passes only when the test says so."""
    time = SimpleNamespace(now=0, monotonic=lambda: time.now, sleep=leases.time.sleep)
    monkeypatch.setattr(work_clock, "time", time)
    monkeypatch.setattr(leases, "time", time)
    return time


def test_time_counts_unless_all_that_a_run_has_under_way_waits(clock):
    work = WorkClock()
    clock.now += 1
    with work.task(), work.waiting():
        clock.now += 20
        with work.task():
            clock.now += 300
            with work.waiting():
                clock.now += 4000
    clock.now += 50_000
    assert (work.take_excused(), work.take_excused()) == (4020, 0)


def test_a_wait_for_a_sandbox_slot_is_told_and_not_charged(workshop, clock):
    lease, slots = Lease.claim(workshop.queue().pk), Slots(lambda: 1)
    held = slots.take_if_free("other")

    def an_hour_passes():
        clock.now += 3600
        slots.release(held)

    with watching(lease, "Tests", an_hour_passes) as watch, slots.take("own", watch):
        clock.now += 7
    with lease.writing() as run:
        assert run.budget.work_seconds == 7
        assert run.events.filter(text__startswith="Waiting for a free sandbox slot").count() == 1


def test_a_wait_for_a_providers_place_is_told_and_not_charged(workshop, settings, clock):
    endpoint = replace(workshop.model.endpoint(), most_calls=1)
    settings.FORGEAI = replace(settings.FORGEAI, endpoints={"anthropic": endpoint})
    preload_sdks(settings.FORGEAI.endpoints)
    first = workshop.queue(script(planner=[hang()]), files={"calc.py": CODE})
    threads = [workshop.work_in_background()]
    try:
        assert workshop.model.hanging.wait(60)
        second = workshop.queue(script([FINISH]))
        threads.append(workshop.work_in_background())
        wait_until(second.events.filter(text__contains="other calls to anthropic").exists, "it to say so")
        clock.now += 3600
    finally:
        actions.cancel(first.pk, actor=workshop.actor)
        for thread in threads:
            thread.join()
    assert (workshop.reload().state, workshop.run.budget.work_seconds) == ("completed", 0)


def test_ten_runs_at_once_do_not_find_the_database_locked(workshop):
    everyone, answer = threading.Barrier(10, timeout=120), script([FINISH])

    def in_step(seen):
        everyone.wait()
        return answer(seen)

    runs = [workshop.queue(in_step, files={"calc.py": CODE}) for _ in range(10)]
    with ThreadPoolExecutor(10) as threads:
        list(threads.map(advance_and_close, runs))
    assert list(Run.objects.values_list("state", "outages")) == [("completed", 0)] * 10


def advance_and_close(run):
    with closing(connection):
        advance_run(run.pk)
