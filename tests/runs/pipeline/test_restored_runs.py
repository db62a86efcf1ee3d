"""A restore turns the database back, but not the forge."""

import io
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from django.db import connection, transaction

from forgeai.backup.archive import checked_header
from forgeai.backup.restoring import replace_database
from forgeai.backup.saving import write_backup
from runs.core.models import Run
from runs.core.states import State
from runs.pipeline import revisions, runner, services
from tests.runs.pipeline.machine.forge import FolderForge
from tests.runs.pipeline.machine.world import Death


def die(context):
    raise Death


def test_each_restored_run_ends_with_one_pull_request(workshop, monkeypatch):
    forge = FolderForge(workshop.remote)
    monkeypatch.setattr(services, "forge_for", lambda repository: forge)
    # Its thread would not see the leases inside this test's transaction, and take them for lost.
    monkeypatch.setattr(runner.keeper, "keeping", lambda lease: nullcontext())

    def finish(run):
        workshop.run = run
        if workshop.work().state == State.AWAITING_PUBLISH_APPROVAL:
            workshop.approve()
        return workshop.work()

    approved = workshop.start_untested()
    workshop.approve()
    with monkeypatch.context() as patch:
        patch.setitem(runner.STAGES, State.REVIEWING, die)
        for _ in range(2):
            with pytest.raises(Death):
                workshop.start_untested()
    in_flight, overtaken = Run.objects.filter(state=State.REVIEWING).exclude(lease="")
    write_backup(backup := io.BytesIO(), None)
    Run.objects.update(lease="", lease_expires_at=None)
    first_pull_request, _ = (finish(run).pull_request_url for run in (approved, overtaken))
    assert len(forge.hosted.pulls) == 2

    # The run that was overtaken makes its commit again, at a later time.
    monkeypatch.setattr(revisions, "time", SimpleNamespace(time=lambda: time.time() + 60))
    with connection.constraint_checks_disabled(), transaction.atomic():
        assert replace_database(backup, checked_header(backup)).runs_in_flight == 3
        ended = [finish(run) for run in (approved, overtaken, in_flight)]
        # Gives the other tests their tables back.
        transaction.set_rollback(True)

    assert [run.state for run in ended] == ["completed", "paused", "completed"]
    assert "never overwrites" in ended[1].reason
    assert ended[0].pull_request_url == first_pull_request
    heads = [pull["head"]["ref"] for pull in forge.hosted.pulls]
    assert len(heads) == 3 and set(heads) == {ref for ref in workshop.refs() if ref.startswith("forgeai")}
