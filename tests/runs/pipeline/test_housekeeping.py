from datetime import timedelta
from unittest.mock import create_autospec

import pytest
from django.utils import timezone

from runs.core.models import Worker
from runs.core.states import State
from runs.pipeline import services
from runs.pipeline.housekeeping import Housekeeper
from sandbox import Sandbox
from tests.support.runs import make_connected_repository, make_run, make_user


@pytest.fixture
def asked(db, monkeypatch):
    """What the chore asks for. tests/sandbox shows what those calls do to Docker."""
    sandbox = create_autospec(Sandbox, instance=True)
    sandbox.runs_with_environments.return_value = set()
    monkeypatch.setattr(services, "shared_sandbox", lambda: sandbox)
    return sandbox


def test_a_worker_is_dead_only_after_two_silent_rounds(asked):
    long_ago = timezone.now() - timedelta(minutes=5)
    Worker.objects.bulk_create([Worker(name="live"), Worker(name="silent", seen_at=long_ago)])
    housekeeper = Housekeeper()
    housekeeper.tidy()
    housekeeper.tidy()
    Worker.objects.update(seen_at=long_ago)
    housekeeper.tidy()
    housekeeper.tidy()
    assert [call.args[0] for call in asked.reap.call_args_list] == [
        {"live", "silent"},
        {"live"},
        {"live"},
        set(),
    ]
    assert asked.collect.call_count == 4


def test_only_runs_that_are_over_lose_their_environments(asked):
    repository, owner = make_connected_repository(), make_user("owner", "operator")
    waiting, cancelled = (make_run(repository, owner, state) for state in (State.PAUSED, State.CANCELLED))
    asked.runs_with_environments.return_value = {waiting.key, cancelled.key, "deleted"}
    Housekeeper().tidy()
    assert {call.args[0] for call in asked.forget_run.call_args_list} == {cancelled.key, "deleted"}
