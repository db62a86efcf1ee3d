"""`forgeai up` on two small file systems of the test's own: one for SQLite, one for the git stores."""

import errno
import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.faults.conftest import LONG_LEASE
from tests.support.installation import Installation
from tests.support.waiting import wait_until


@contextmanager
def small_disk(folder):
    folder.mkdir()
    try:
        command = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "forgeai-test", folder]
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(folder):
    assert os.path.ismount(folder)
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
            file.writelines(bytes(1024 * 1024) for _ in range(64))
        yield
    finally:
        ballast.unlink()


@pytest.fixture(scope="module")
def forgeai(rig):
    forgeai = Installation(rig.folder, rig.environment | LONG_LEASE)
    for folder in (forgeai.data_dir, forgeai.data_dir / "git"):
        rig.enter_context(small_disk(folder))
    rig.open(forgeai.already_migrated())
    return forgeai


def test_the_git_stores_disk_fills(rig, forgeai):
    editing = rig.trials.add("editing").hold_model("coder").start().wait_until_held()
    fetching = rig.trials.add("fetching").connect().hold_forge("fetching").start().wait_until_held()
    new = rig.trials.add("new").connect()

    with full(forgeai.data_dir / "git"):
        editing.hold.release()
        fetching.hold.release()
        reasons = [trial.wait_for_pause() for trial in (editing, fetching, new.start())]

    assert all("disk is full" in reason for reason in reasons), reasons
    for trial in (editing, fetching, new):
        trial.check_end()


def test_the_databases_disk_fills(rig, forgeai):
    trial = rig.trials.add("database").hold_model("coder", 1).start().wait_until_held()
    refused = rig.trials.add("refused").connect()
    # Or the writes would fit into the room that the log of earlier ones has taken.
    wait_until(lambda: forgeai.query("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)], "an empty log")

    with full(forgeai.data_dir):
        trial.hold.release()
        wait_until(lambda: "waiting for the database" in forgeai.output(), trial.story, 120)
        meanwhile = rig.admin.post("/runs", json={"repo_id": refused.repository_id, "task": "Fix it"})

    # A reply that there is no room for is asked for again.
    trial.wait_for("awaiting_publish_approval")
    trial.check_end(repeated=[("coder", 1)] * (trial.asked["coder", 1] > 1))
    assert forgeai.query("PRAGMA integrity_check") == [("ok",)]
    assert meanwhile.status_code == 503
    assert "database" in meanwhile.json()["detail"]
