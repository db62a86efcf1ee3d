import io
import tarfile

import pytest

from policy import UserError
from sandbox import InstallError
from sandbox.drivers import meters
from tests.sandbox.projects import Project
from tests.support.docker import containers_of, image_with, volumes_of

pytestmark = pytest.mark.docker

FILL = 'cd "$FORGEAI_ENV"; mkdir d; for name in 1 2 3 4; do head -c 2m /dev/zero > d/$name; done'


@pytest.mark.parametrize("install", [FILL, f"{FILL}; chmod 0 d; sleep 100"], ids=["and ends", "and hides it"])
def test_v4_an_install_that_fills_its_store_is_stopped(installation, open_sandbox, tmp_path, install):
    sandbox = open_sandbox(installation, install_network=False)
    hog = Project(sandbox, tmp_path, {"a": ""}, install=install, test="true", install_disk_mb=4)
    with pytest.raises(InstallError, match="the disk limit of 4 MB"):
        hog.measure()
    assert containers_of(installation.installation) == volumes_of(installation.installation) == []


def test_a_file_that_cannot_be_weighed_cannot_grow_past_the_limit(installation, open_sandbox, tmp_path):
    install = 'cd "$FORGEAI_ENV"; exec 4> hidden; rm hidden; head -c 20m /dev/zero >&4'
    sandbox = open_sandbox(installation, install_network=False)
    with pytest.raises(InstallError) as failure:
        Project(sandbox, tmp_path, {"a": ""}, install=install, test="true", install_disk_mb=4).measure()
    assert "File size limit exceeded" in failure.value.output


def test_an_install_is_stopped_before_dockers_disk_is_full(installation, open_sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(meters, "LEAST_FREE_MB", 2**40)
    sandbox = open_sandbox(installation, install_network=False)
    with pytest.raises(UserError, match="Make room"):
        Project(sandbox, tmp_path, {"a": ""}, install="true", test="true").measure()


def test_an_install_is_weighed_again_when_du_gives_up(installation, open_sandbox, tmp_path):
    du = b'#!/bin/sh\n[ -e /tmp/gave-up ] && exec /usr/bin/du "$@"\n: >/tmp/gave-up; exit 1\n'
    archive, member = io.BytesIO(), tarfile.TarInfo("usr/local/bin/du")
    member.size, member.mode = len(du), 0o755
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(member, io.BytesIO(du))
    with image_with(installation.image, archive.getvalue()) as image:
        sandbox = open_sandbox(installation, image=image, install_network=False)
        with pytest.raises(InstallError, match="the disk limit of 4 MB"):
            Project(sandbox, tmp_path, {"a": ""}, install=FILL, test="true", install_disk_mb=4).measure()
