"""Real Docker for tests."""

import fcntl
import os
import tarfile
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from unittest import mock

import docker
import pytest

from policy import Redactor
from sandbox import Sandbox, SandboxSettings, SandboxUnavailableError, Watch
from sandbox.drivers import layers, open_driver
from sandbox.hardening import INSTALLATION_LABEL, RUN_LABEL
from sandbox.settings import ImageNeed
from tests.support.once import FOLDER

# One folder for all test processes, so that they share the lock and build once.
IMAGE_SETTINGS = SandboxSettings("tests", Path(tempfile.gettempdir()) / f"forgeai-test-image-{os.getuid()}")
SHARED_INSTALLATION = f"test-{uuid.uuid5(uuid.NAMESPACE_URL, str(FOLDER)).hex}"


@cache
def sandbox_image():
    """The default image's name, pulled or built first if need be. Skips without Docker, except in CI."""
    with closing(Sandbox(IMAGE_SETTINGS, Redactor())) as sandbox:
        try:
            return sandbox.ensure_image(Watch())
        except SandboxUnavailableError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))


@contextmanager
def shared_settings():
    """One installation for all of a run's test processes. The last to leave removes it."""
    settings = SandboxSettings(SHARED_INSTALLATION, FOLDER / "sandbox", image=sandbox_image())
    with (FOLDER / "sandbox.lock").open("w") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        yield settings
        fcntl.flock(users, fcntl.LOCK_UN)
        with suppress(BlockingIOError):
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove_installation(SHARED_INSTALLATION)


def get_all_images():
    print(sandbox_image())
    needs = [ImageNeed(language=language) for language in ("node", "go", "rust", "postgresql", "redis")]
    with closing(open_driver(IMAGE_SETTINGS)) as driver, ThreadPoolExecutor(2) as pool:
        for image in pool.map(partial(driver.ensure_image, Watch()), needs):
            print(image.name)


@contextmanager
def image_with(base, archive, **config):
    """The name of `base` with a tar's bytes on top. `docker commit` would first read the whole image."""
    name = f"forgeai-test-{uuid.uuid4().hex}:1"
    with closing(docker.from_env()) as client, tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(archive)
        found = client.api.inspect_image(base)
        with mock.patch.object(
            client.api, "inspect_image", lambda _: found | {"Config": found["Config"] | config}
        ):
            assert layers.add(client.api, base, Path(file.name), name) == ""
        try:
            yield name
        finally:
            client.images.remove(name)


def empty_files(*paths):
    """A tar's bytes. In a layer, a file named `.wh.NAME` removes NAME."""
    return b"".join(tarfile.TarInfo(path).tobuf() for path in paths) + bytes(2 * tarfile.BLOCKSIZE)


def containers_of(installation):
    with closing(docker.from_env()) as client:
        return client.api.containers(all=True, filters=_labelled(installation))


def containers_of_run(run):
    return [one for one in containers_of(SHARED_INSTALLATION) if one["Labels"][RUN_LABEL] == run.key]


def volumes_of(installation):
    with closing(docker.from_env()) as client:
        return [volume["Name"] for volume in client.api.volumes(_labelled(installation))["Volumes"] or ()]


def networks_of(installation):
    with closing(docker.from_env()) as client:
        return client.api.networks(filters=_labelled(installation))


def remove_installation(installation):
    """Removes that installation's containers, networks and volumes, and no others."""
    with closing(docker.from_env()) as client:
        for container in containers_of(installation):
            with suppress(docker.errors.NotFound):
                try:
                    client.api.remove_container(container["Id"], force=True, v=True)
                except docker.errors.APIError as error:
                    if error.status_code != 409:
                        raise
                    # The sandbox is removing it in the background.
                    client.api.wait(container["Id"], timeout=60, condition="removed")
        for network in networks_of(installation):
            with suppress(docker.errors.NotFound):
                client.api.remove_network(network["Id"])
        for volume in volumes_of(installation):
            with suppress(docker.errors.NotFound):
                client.api.remove_volume(volume)


def _labelled(installation):
    return {"label": f"{INSTALLATION_LABEL}={installation}"}
