import importlib.metadata
import io
import tarfile
import uuid
from contextlib import closing
from dataclasses import replace

import docker
import pytest

from policy import Redactor
from sandbox import Sandbox, SandboxSettings
from tests.sandbox.projects import SECRET, Project
from tests.support.docker import image_with, remove_installation, sandbox_image, shared_settings


@pytest.fixture(scope="session")
def shared_installation():
    """Tests with equal manifests share one install."""
    with shared_settings() as settings:
        yield settings


@pytest.fixture
def installation(tmp_path):
    """Settings for a test that counts containers, volumes or installs."""
    settings = SandboxSettings(f"test-{uuid.uuid4().hex}", tmp_path / "data", image=sandbox_image())
    yield settings
    remove_installation(settings.installation)


@pytest.fixture
def open_sandbox():
    opened = []

    def make(settings, **changes):
        opened.append(Sandbox(replace(settings, **changes), Redactor([SECRET])))
        return opened[-1]

    yield make
    for sandbox in opened:
        sandbox.close()


@pytest.fixture
def project(shared_installation, tmp_path):
    with closing(Sandbox(shared_installation, Redactor([SECRET]))) as sandbox:
        yield lambda files, **settings: Project(sandbox, tmp_path, files, **settings)


@pytest.fixture
def offline_project(shared_installation, open_sandbox, tmp_path):
    """For an install that downloads nothing. The fence's network and proxy would be most of its cost."""
    sandbox = open_sandbox(shared_installation, install_network=False)
    return lambda files, **settings: Project(sandbox, tmp_path, files, **settings)


@pytest.fixture
def image_with_pytest(installation):
    """The default image with the pytest that runs these tests, among the system's packages."""
    with closing(docker.from_env()) as client:
        where = ["python3", "-c", "import site; print(site.getsitepackages()[0])"]
        site = (
            client.containers.run(installation.image, where, remove=True, network_mode="none")
            .decode()
            .strip()
        )
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
            for file in importlib.metadata.files(name):
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    tar.add(file.locate(), f"{site}/{file}")
    with image_with(installation.image, archive.getvalue()) as image:
        yield image
