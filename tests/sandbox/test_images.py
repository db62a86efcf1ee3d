"""Getting the image. The registry is a closed port on loopback, and the slow builder a script."""

import os
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import docker
import pytest

from policy import StoppedError, UserError
from sandbox import Watch
from sandbox.drivers import debian, images

pytestmark = pytest.mark.docker


@pytest.fixture
def unreachable_image():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}/absent:1"


@pytest.fixture
def builder(unreachable_image, tmp_path, monkeypatch):
    """Returns a function that sets what `mmdebstrap` does. Its last argument is in `$archive`."""
    name = f"forgeai-test-{uuid.uuid4().hex}:1"
    monkeypatch.setattr(images, "OFFICIAL_IMAGE", unreachable_image)
    monkeypatch.setattr(images, "BUILT_IMAGE", name)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def does(script):
        (tmp_path / "mmdebstrap").write_text(f"#!/bin/sh\nfor archive; do :; done\ncd {tmp_path}\n{script}\n")
        (tmp_path / "mmdebstrap").chmod(0o755)
        return name

    yield does
    with closing(docker.from_env()) as client, suppress(docker.errors.NotFound):
        client.images.remove(name)


def test_the_default_image_is_found_usable(installation, open_sandbox):
    findings = open_sandbox(installation, image="").diagnose()
    assert [(finding.name, finding.ok) for finding in findings] == [("docker", True), ("image", True)]
    assert "Python 3" in findings[1].detail


def test_with_no_registry_callers_at_once_build_one_image(installation, open_sandbox, builder, tmp_path):
    name = builder('echo built >> builds; sleep 0.5; tar -cf "$archive" builds')
    sandboxes = [open_sandbox(installation, image="") for _ in range(3)]
    assert "forgeai up" in sandboxes[0].diagnose()[1].remedy
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda sandbox: sandbox.ensure_image(Watch()), sandboxes)) == {name}
    assert (tmp_path / "builds").read_text() == "built\n"
    unusable = sandboxes[0].diagnose()[1]
    assert not unusable.ok and "needs sh, tar and timeout" in unusable.detail


def test_a_failed_build_shows_its_last_words(installation, open_sandbox, builder):
    builder("echo the mirror is away; exit 1")
    with pytest.raises(UserError, match=r"(?s)FORGEAI_SANDBOX_IMAGE.*the mirror is away"):
        open_sandbox(installation, image="").ensure_image(Watch())


def test_a_build_can_be_stopped(installation, open_sandbox, builder, tmp_path):
    builder("touch begun; sleep 60")
    with pytest.raises(StoppedError):
        open_sandbox(installation, image="").ensure_image(Watch(should_stop=(tmp_path / "begun").exists))


def test_with_no_builder_the_remedy_names_one(tmp_path, monkeypatch):
    monkeypatch.setattr(debian.shutil, "which", lambda *_, **__: None)
    with pytest.raises(UserError, match="apt-get install mmdebstrap"):
        debian.build_root_tar(tmp_path, Watch())


def test_a_configured_image_is_never_replaced_by_another(installation, open_sandbox, unreachable_image):
    for name in (unreachable_image, "Not An Image"):
        with pytest.raises(UserError, match="FORGEAI_SANDBOX_IMAGE"):
            open_sandbox(installation, image=name).ensure_image(Watch())
