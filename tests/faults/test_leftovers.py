"""The driver alone, behind a socket that the test cuts."""

import secrets
from contextlib import closing

import pytest

from sandbox import Limits, SandboxSettings, SandboxUnavailableError, Watch
from sandbox.drivers import open_driver
from sandbox.drivers.base import Job
from tests.faults.gates import DockerGate
from tests.support.docker import containers_of, remove_installation, sandbox_image


@pytest.fixture
def settings_of_its_own(tmp_path):
    settings = SandboxSettings(secrets.token_hex(8), tmp_path, image=sandbox_image(), worker="living")
    yield settings
    remove_installation(settings.installation)


def test_a_container_that_could_not_be_removed_goes_in_the_next_round(settings_of_its_own, monkeypatch):
    with DockerGate() as gate, closing(open_driver(settings_of_its_own)) as driver:
        if not gate.usable:
            pytest.skip("needs a Docker daemon on a unix socket")
        with monkeypatch.context() as patch:
            patch.setenv("DOCKER_HOST", gate.url)
            container = driver.open(Job("read -r _", driver.ensure_image(Watch()), Limits(), "cancelled"))
        gate.cut()
        with pytest.raises(SandboxUnavailableError, match="does not answer"):
            container.wait()

        gate.away = True
        gate.cut()
        container.close()
        assert containers_of(settings_of_its_own.installation)
        gate.away = False
        driver.surroundings.housekeeping.reap({"living"})

        assert containers_of(settings_of_its_own.installation) == []
