import shutil
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from policy import StoppedError
from runs.core import actions, queue
from runs.core.models import Run
from runs.core.transitions import lock_run
from runs.pipeline import services
from runs.pipeline.leases import Lease, LeaseKeeper
from runs.pipeline.sweep import sweep
from tests.support.calculator import CODE, FINISH, FIX, script
from tests.support.installation import wait_until
from tests.support.model_server import call, calls, hang
from tests.support.repositories import commit_files

pytestmark = pytest.mark.postgresql

LONG_AGO = timezone.now() - timedelta(hours=1)


def test_a_message_delivered_twice_gives_one_lease(workshop):
    run = workshop.queue()
    assert Lease.claim(run.pk) is not None
    assert Lease.claim(run.pk) is None


def test_a_worker_that_wakes_after_its_lease_has_gone_cannot_write(workshop):
    run = workshop.queue()
    frozen = Lease.claim(run.pk)
    Run.objects.update(lease_expires_at=LONG_AGO)
    assert Lease.claim(run.pk).taken_over

    with pytest.raises(StoppedError):
        frozen.confirm()
    with pytest.raises(StoppedError), frozen.writing():
        pass


def test_the_sweep_wakes_a_run_whose_worker_died_and_no_other(workshop, monkeypatch):
    dead, alive = workshop.queue(), workshop.queue()
    Lease.claim(dead.pk)
    Lease.claim(alive.pk)
    Run.objects.update(woken_at=LONG_AGO)
    Run.objects.filter(pk=dead.pk).update(lease_expires_at=LONG_AGO)
    woken = []
    monkeypatch.setattr(queue, "send", lambda task, row_id: woken.append(row_id))

    sweep()
    sweep()

    assert woken == [dead.pk]


def test_m5_a_worker_with_an_empty_disk_goes_on_from_the_last_step(workshop, settings):
    reshape = calls(
        FIX, call("delete_file", path="old"), call("write_file", path="old/new.txt", content="hi")
    )
    workshop.queue(script([reshape, hang()]), files={"calc.py": CODE, "old": "x"})
    worker = workshop.work_in_background()
    assert workshop.model.hanging.wait(180)
    Run.objects.update(lease="dead", lease_expires_at=LONG_AGO)
    worker.join()
    shutil.rmtree(settings.FORGEAI.data_dir / "git")
    commit_files(workshop.remote, {"later.txt": "The base moved on."})

    workshop.model.script = script([reshape, FINISH])
    workshop.work()

    assert [seen.turn for seen in workshop.asked("coder")] == [0, 1, 1]
    assert [file.path for file in workshop.evidence().files] == ["calc.py", "old", "old/new.txt"]


def test_a_run_that_keeps_killing_its_workers_is_paused(workshop):
    workshop.queue()
    Run.objects.update(lease="dead", lease_expires_at=LONG_AGO, lost_workers=10)
    run = workshop.work()
    assert (run.state, run.resume_at) == ("paused", None)
    assert "11 workers in a row died" in run.reason


def test_a_lease_is_renewed_while_its_worker_waits_on_a_model(workshop, settings):
    settings.FORGEAI = replace(settings.FORGEAI, lease_seconds=6)
    run = workshop.queue(script(planner=[hang()]), files={"calc.py": CODE})
    worker = workshop.work_in_background()
    assert workshop.model.hanging.wait(180)
    first = workshop.reload().lease_expires_at
    try:
        wait_until(lambda: workshop.reload().lease_expires_at > first, "a renewal")
    finally:
        actions.cancel(run.pk, actor=workshop.actor)
        worker.join()


@pytest.mark.postgresql
def test_one_locked_run_does_not_cost_a_worker_its_other_leases(workshop, settings):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite locks no single row")
    settings.FORGEAI = replace(settings.FORGEAI, lease_seconds=1)
    locked, other = (Lease.claim(workshop.queue().pk) for _ in range(2))
    Run.objects.update(lease_expires_at=LONG_AGO)
    renewed, keeper = Run.objects.filter(lease_expires_at__gt=LONG_AGO), LeaseKeeper()

    with ExitStack() as stack:
        with transaction.atomic():
            lock_run(locked.run_id)
            for lease in (locked, other):
                stack.enter_context(keeper.keeping(lease))
            wait_until(renewed.filter(pk=other.run_id).exists, "the other lease", 30)
        wait_until(renewed.filter(pk=locked.run_id).exists, "the locked run's lease", 30)
        watcher = keeper.thread
    watcher.join()


def test_a_restarted_container_does_not_pass_for_its_forerunner(monkeypatch):
    monkeypatch.setattr(services.os, "getpid", lambda: 7)
    name = services.worker_name()
    assert services.worker_name() == name
    monkeypatch.setattr(services, "START_MARK", "of another start")
    assert services.worker_name() != name
