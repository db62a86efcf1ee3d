"""A small cast for the web side: one repository, a user of each role, and an outsider."""

import json
from dataclasses import replace

import pytest
from django.test import Client

from forgeai.accounts.actions import create_token
from runs.audit.actors import COMMAND_LINE
from runs.core import jobs
from runs.core.models import Worker
from runs.pipeline.answers import answer_job
from tests.support.repositories import make_repository
from tests.support.runs import make_connected_repository, make_reviewable_run, make_user


class TokenClient(Client):
    def __init__(self, user):
        token = create_token(user.username, actor=COMMAND_LINE)
        super().__init__(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def send(self, route, body=None, method="POST"):
        data = "" if body is None else json.dumps(body)
        return self.generic(method, f"/api/v1{route}", data, "application/json")

    def read(self, route):
        return self.get(f"/api/v1{route}")


@pytest.fixture
def repository(db):
    return make_connected_repository()


@pytest.fixture
def cast(repository):
    roles = {"admin": "admin", "approver": "approver", "owner": "operator", "colleague": "operator"}
    people = {
        name: make_user(name, role, repository) for name, role in (roles | {"viewer": "viewer"}).items()
    }
    # Has the role to approve, but not on this repository.
    return people | {"outsider": make_user("outsider", "approver", make_connected_repository("acme/other"))}


@pytest.fixture
def reviewable(repository, cast):
    return make_reviewable_run(repository, cast["owner"])


@pytest.fixture
def console_as(cast):
    def logged_in(name):
        client = Client()
        client.force_login(cast[name], backend="django.contrib.auth.backends.ModelBackend")
        return client

    return logged_in


@pytest.fixture
def api_as(cast):
    return lambda name: TokenClient(cast[name])


@pytest.fixture
def live_worker(db):
    return Worker.objects.create(
        name="worker", model="anthropic:claude-sonnet-5-5", providers=["anthropic"], sandbox_driver="docker"
    )


@pytest.fixture
def local_source(settings, tmp_path, monkeypatch):
    """A repository that can be connected. The worker's own code answers jobs, with no queue between."""
    settings.FORGEAI = replace(settings.FORGEAI, data_dir=tmp_path, local_repo_roots=(tmp_path.resolve(),))
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    return str(make_repository(tmp_path.resolve() / "calc", {"calc.py": "x = 1\n"}, branch="trunk"))
