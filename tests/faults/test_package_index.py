"""The index goes away between the base's install and the change's. In this process, with real Docker."""

import uuid
from contextlib import closing
from dataclasses import replace

import docker
import pytest
from django.utils import timezone

from policy import Redactor
from runs.core import actions
from runs.core.models import Run
from runs.pipeline import services
from runs.pipeline.sweep import sweep
from sandbox import Sandbox, SandboxSettings
from sandbox.egress.settings import EgressSettings
from sandbox.hardening import INSTALLATION_LABEL
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support.calculator import FILES, FINISH, script
from tests.support.docker import SHARED_INSTALLATION, sandbox_image
from tests.support.model_server import call

PYPROJECT = "[dependency-groups]\ntest = [{}]\n"


@pytest.fixture
def cut_off(tmp_path):
    """The same installation's sandbox, whose proxy is on a network that leads nowhere."""
    network = f"forgeai-test-{uuid.uuid4().hex}"
    settings = SandboxSettings(SHARED_INSTALLATION, tmp_path / "sandbox", image=sandbox_image())
    with closing(docker.from_env()) as client:
        client.api.create_network(network, internal=True, labels={INSTALLATION_LABEL: SHARED_INSTALLATION})
        with closing(Sandbox(replace(settings, egress=EgressSettings(network=network)), Redactor())) as own:
            yield own
        client.api.remove_network(network)


def test_an_index_outage_pauses_a_change_and_does_not_fail_it(workshop, sandbox, cut_off, monkeypatch):
    coder = [call("write_file", path="pyproject.toml", content=PYPROJECT.format("'six==1.16.0'")), FINISH]
    files = {**FILES, "pyproject.toml": PYPROJECT.format("")}
    run = workshop.start(script(coder), files=files, plan_approval=True)
    actions.approve_plan(run.pk, actor=workshop.actor)

    monkeypatch.setattr(services, "shared_sandbox", lambda: cut_off)
    run = workshop.work()

    assert (run.state, run.left_state, run.budget.repairs) == ("paused", "verifying", 0), run.reason
    assert "pypi.org did not answer" in run.reason

    monkeypatch.setattr(services, "shared_sandbox", lambda: sandbox)
    Run.objects.update(resume_at=timezone.now())
    sweep()
    workshop.work()

    evidence = workshop.evidence()
    assert evidence.verdict == "passing"
    assert [flag.detail for flag in evidence.flags] == ["six: absent before, 1.16.0 after"]
