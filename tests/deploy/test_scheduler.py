import os
import signal
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from forgeai.cli.health import health, pulse
from policy import UserError
from runs.core import schedulers
from runs.core.models import Scheduler
from runs.core.selectors import live_workers
from runs.pipeline import scheduler
from tests.forgeai.cli.conftest import fresh as fresh
from tests.forgeai.cli.conftest import migrated as migrated
from tests.support.installation import environment_of
from tests.support.waiting import free_port, wait_until


def worker_stands_in():
    done = []
    schedulers.unless_scheduled(lambda: done.append(True))()
    return bool(done)


def test_a_worker_does_the_chores_unless_a_live_scheduler_serves_its_queue(db):
    assert worker_stands_in()
    schedulers.announce("one")
    assert not worker_stands_in()
    assert live_workers() == []

    Scheduler.objects.update(seen_at=timezone.now() - schedulers.SCHEDULER_SILENCE - timedelta(seconds=1))
    assert worker_stands_in()
    Scheduler.objects.update(seen_at=timezone.now(), queue="another")
    assert worker_stands_in()


def test_a_scheduler_whose_sweep_fails_does_not_pass_for_alive(transactional_db, monkeypatch):
    faults, alive_at_each_round = [OSError("away")], []

    def sweep():
        if faults:
            raise faults.pop()

    def should_stop():
        alive_at_each_round.append(schedulers.live_schedulers().exists())
        return len(alive_at_each_round) == 3

    monkeypatch.setattr(scheduler, "sweep", sweep)
    monkeypatch.setattr(scheduler, "SWEEP_SECONDS", 0)
    scheduler.run_scheduler([], should_stop=should_stop)
    assert alive_at_each_round == [False, False, True]
    assert not Scheduler.objects.exists()


def test_it_drops_keys_sweeps_reports_health_and_stops_when_asked(migrated, tmp_path):
    file = tmp_path / "health"
    migrated.environment = {"ANTHROPIC_API_KEY": "a-key-for-workers-only", "FORGEAI_HEALTH_FILE": file}
    migrated.launch("scheduler")
    migrated.wait_for_output("scheduler ready")

    assert "a-key-for-workers-only" not in environment_of(migrated.process.pid)
    assert migrated.query("SELECT count(*) FROM core_scheduler") == [(1,)]
    assert migrated.query("SELECT count(*) FROM core_worker") == [(0,)]
    file.unlink()
    wait_until(file.exists)
    assert migrated.stop(signal.SIGTERM) == 0
    assert migrated.query("SELECT count(*) FROM core_scheduler") == [(0,)]


def test_health_wants_a_fresh_pulse_or_a_web_server(tmp_path, monkeypatch, capsys):
    file, port = tmp_path / "health", free_port()
    monkeypatch.setenv("FORGEAI_HEALTH_FILE", str(file))
    with pytest.raises(UserError, match="No web server answers"):
        health(port)
    pulse()
    health(port)
    assert capsys.readouterr().out == "ok\n"
    os.utime(file, (0, time.time() - 100))
    with pytest.raises(UserError, match="last reported"):
        health(port)
