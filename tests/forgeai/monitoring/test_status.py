"""`/readyz`, `/status`, `/activity` and the workers page."""

import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from forgeai.monitoring import probes
from runs.core.events import add_event
from runs.core.models import Event, Run, Worker
from runs.core.states import State
from runs.pipeline import presence, services
from tests.support.runs import make_run
from tests.support.waiting import free_port

pytestmark = pytest.mark.postgresql


@pytest.fixture
def runs(repository, cast, live_worker):
    """One that a worker holds, and one that has waited for an hour."""
    now, hour = timezone.now(), timedelta(hours=1)
    lease = {"lease": "x", "lease_expires_at": now + hour, "held_by": live_worker.name}
    held = make_run(repository, cast["owner"], State.CODING, task="Mend <b>add</b>", **lease)
    return held, make_run(repository, cast["owner"], woken_at=now - hour)


def test_readiness_needs_the_broker(client, live_worker, settings):
    assert client.get("/readyz").json() == {"status": "ok", "database": True, "broker": True, "worker": True}
    settings.FORGEAI = replace(settings.FORGEAI, redis_url=f"redis://127.0.0.1:{free_port()}/0")
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()["broker"], answer.json()["database"]) == (503, False, True)


def test_a_check_that_hangs_is_not_waited_for_nor_started_twice(monkeypatch):
    monkeypatch.setattr(probes, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(probes, "ABANDON_SECONDS", 300)
    started, over = [], threading.Event()
    probe = probes.Probe("hanging", lambda: started.append(1) or over.wait(60))
    assert probes.ask(probe) == probes.ask(probe) == [None]
    attempt = probe.start()
    over.set()
    assert attempt.result(60) is True
    assert started == [1]


def test_status_counts_only_ones_own_runs_and_names_workers_only_to_admins(runs, api_as):
    admin, viewer, outsider = (api_as(name).get("/status").json() for name in ("admin", "viewer", "outsider"))
    assert admin["status"] == "ok"
    assert [(each["name"], each["runs"]) for each in admin["workers"]["items"]] == [("worker", [runs[0].pk])]
    assert viewer["workers"] == {"ok": True, "alive": 1, "schedulers": 0}
    assert (viewer["runs"]["coding"], viewer["runs"]["queued"], viewer["queue"]["depth"]) == (1, 1, 1)
    assert viewer["queue"]["oldest_wait_seconds"] >= 3600
    assert (sum(outsider["runs"].values()), outsider["queue"]["depth"]) == (0, 0)

    Worker.objects.update(config_problem="line 3 of /etc/forgeai.yaml")
    MigrationRecorder(connection).record_applied("core", "9999_from_a_later_version")
    answer = api_as("viewer").get("/status")
    assert [answer.json()[part] for part in ("status", "schema", "configuration")] == [
        "degraded",
        {"ok": False},
        {"ok": False},
    ]
    assert "forgeai.yaml" not in answer.text


def test_activity_shows_ones_own_runs_as_a_page_and_as_json(runs, console_as, api_as):
    held, queued = runs
    add_event(held, Event.Kind.DENIED, "read_file <i>.env", rule="secret")
    add_event(held, Event.Kind.TOOL, "read_file calc.py", tool="read_file")
    add_event(held, Event.Kind.OUTPUT, "....")
    found = api_as("viewer").get("/activity").json()
    assert found == api_as("viewer").read("/activity").json()
    assert [(run["id"], run["doing"]) for run in found["active"]] == [
        (held.pk, "read_file calc.py"),
        (queued.pk, "Queued"),
    ]
    assert [event["text"] for event in found["recent"]] == ["read_file <i>.env", "Queued", "Coding"]
    page = console_as("viewer").get("/activity").text
    assert "Mend &lt;b&gt;add" in page and "read_file &lt;i&gt;.env" in page

    nothing = {"active_count": 0, "waiting_count": 0, "active": [], "recent": []}
    assert console_as("outsider").get("/activity", headers={"Accept": "application/json"}).json() == nothing


def test_the_workers_page_tells_the_dead_from_the_living(runs, console_as):
    Worker.objects.update(threads=32, config_problem="An edit was refused")
    Worker.objects.create(name="gone:1", seen_at=timezone.now() - timedelta(minutes=5))
    living, dead = console_as("admin").get("/workers").text.split("gone:1")
    assert "1 of 32" in living and f"#{runs[0].pk} coding" in living and "An edit was refused" in living
    assert "Dead" in dead and "Dead" not in living

    Run.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    page = console_as("admin").get("/workers").text
    assert "0 of 32" in page and "2 runs wait for a worker" in page


def test_the_workers_page_shows_the_slots_that_a_worker_announces_and_invents_none(live_worker, console_as):
    admin = console_as("admin")
    assert " of 0" not in admin.get("/workers").text
    services.shared_sandbox.cache_clear()
    presence.announce("another")
    services.shared_sandbox.cache_clear()
    assert "<dd>0 of 8</dd>" in admin.get("/workers").text
