import os
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from forgeai.backup import retention
from runs.audit.actors import COMMAND_LINE
from runs.audit.models import AuditEntry
from runs.core.events import add_event
from runs.core.models import Event
from runs.core.states import ENDED, State
from tests.support.runs import make_connected_repository, make_revision, make_run

pytestmark = pytest.mark.postgresql
LONG_AGO = timezone.now() - timedelta(days=100)


@pytest.fixture
def talked(repository, cast):
    def make(state=State.COMPLETED, since=LONG_AGO):
        run = make_run(repository, cast["owner"], state, state_since=since)
        make_revision(run)
        for number in range(3):
            run.turns.create(conversation="coder", number=number, stage=1, body="{}")
        for kind in (Event.Kind.DECISION, *retention.TRANSCRIPT_KINDS):
            add_event(run, kind, "words", actor="ann", action="run.rejected")
        run.attachments.create(name="log", media_type="text/plain", content=b"log")
        for tree in "ce":
            run.measurements.create(tree=tree * 40, result={})
        return run

    return make


def keep_for(settings, days):
    settings.FORGEAI_BACKUP = settings.FORGEAI_BACKUP.model_copy(update={"keep_transcripts_days": days})


def test_transcripts_stay_by_default_and_in_a_dry_run(talked, settings):
    run = talked()
    retention.prune_database()
    keep_for(settings, 90)
    assert retention.prune_transcripts(actor=COMMAND_LINE, dry_run=True) == 1
    assert run.turns.count() == 3 and run.events.count() == 5


def test_only_old_ended_runs_lose_their_transcript_and_say_so(talked, settings, console_as, api_as):
    runs, recent = [talked(state) for state in State], talked(since=timezone.now() - timedelta(days=89))
    keep_for(settings, 90)
    retention.prune_database()
    assert {run.state for run in runs if not run.turns.exists()} == ENDED and recent.turns.exists()
    assert AuditEntry.objects.filter(action="transcript.pruned").count() == len(ENDED)

    run = next(run for run in runs if run.state == State.COMPLETED)
    events = api_as("viewer").read(f"/runs/{run.pk}/events").json()["items"]
    assert [event["kind"] for event in events] == ["state", "decision", "note"]
    assert events[-1]["data"] == {"pruned": True}
    assert "The transcript was removed" in console_as("viewer").get(f"/runs/{run.pk}").text
    assert not run.attachments.exists() and run.measurements.get().tree == run.revisions.get().tree


def test_a_round_that_was_cut_off_is_finished_and_told_once(talked, settings, monkeypatch):
    run = talked()
    keep_for(settings, 90)
    monkeypatch.setattr(retention, "BATCH", 2)
    retention.tell_of_pruning(run.pk, 90, COMMAND_LINE)
    assert [retention.prune_transcripts(actor=COMMAND_LINE) for _ in range(2)] == [1, 0]
    assert run.events.filter(kind=Event.Kind.NOTE).count() == 1


def test_only_expired_sessions_go(db):
    Session.objects.create(session_key="old", expire_date=LONG_AGO)
    Session.objects.create(session_key="new", expire_date=timezone.now() + timedelta(hours=1))
    retention.prune_database()
    assert Session.objects.get().pk == "new"


def test_a_git_store_goes_only_when_nothing_has_needed_it_for_long(cast, settings, tmp_path):
    settings.FORGEAI = replace(settings.FORGEAI, data_dir=tmp_path)

    def store(state, since=LONG_AGO, fetched=LONG_AGO):
        run = make_run(make_connected_repository(), cast["owner"], state, state_since=since)
        (path := tmp_path / "git" / f"{run.repository_id}.git").mkdir(parents=True)
        os.utime(path, (fetched.timestamp(), fetched.timestamp()))
        return path

    idle, now = store(State.COMPLETED), timezone.now()
    kept = {
        store(State.CODING),
        store(State.PAUSED),
        store(State.FAILED, now),
        store(State.FAILED, fetched=now),
    }
    assert retention.prune_git_stores(actor=COMMAND_LINE, dry_run=True) == 1 and idle.exists()
    retention.prune_disk()
    assert set(idle.parent.iterdir()) == kept
    assert AuditEntry.objects.filter(action="git_store.pruned").count() == 1
