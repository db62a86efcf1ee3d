"""Containers end and are removed, whatever happens to the worker or to Docker."""

import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import docker
import pytest

from policy import StoppedError
from sandbox import SandboxSettings, SandboxUnavailableError
from tests.sandbox.projects import Project
from tests.support.docker import containers_of, remove_installation, volumes_of
from tests.support.waiting import wait_until

pytestmark = pytest.mark.docker

FILES = {"a": ""}
SLOW = "echo begun; sleep 60"
WORKER = """
import os, sys
from pathlib import Path
from policy import Redactor
from sandbox import Sandbox, SandboxSettings
from tests.sandbox.projects import Project

installation, data_dir, run, install, test = sys.argv[1:]
sandbox = Sandbox(SandboxSettings(installation, Path(data_dir)), Redactor())
project = Project(sandbox, Path(data_dir).parent, {"a": ""}, install=install, test=test, run=run, seconds=5)
project.measure(on_output=lambda _: os.kill(os.getpid(), 9))
"""


def die_at_first_output(settings, *, installation=None, run="1", install="", test="true"):
    arguments = [installation or settings.installation, settings.data_dir, run, install, test]
    worker = subprocess.run([sys.executable, "-c", WORKER, *arguments], cwd=Path(__file__).parents[2])
    assert worker.returncode == -signal.SIGKILL


@pytest.mark.parametrize("commands", [{"test": SLOW}, {"install": SLOW, "test": "true"}])
def test_a_stop_ends_the_work_and_leaves_nothing(installation, open_sandbox, tmp_path, commands):
    output = []
    slow = Project(open_sandbox(installation), tmp_path, FILES, **commands)
    with pytest.raises(StoppedError):
        slow.measure(on_output=output.append, should_stop=lambda: bool(output))
    assert containers_of(installation.installation) == volumes_of(installation.installation) == []


def test_no_container_stays_after_an_exit_or_a_time_limit(installation, open_sandbox, tmp_path):
    for command in ("false", SLOW):
        project = Project(open_sandbox(installation), tmp_path, FILES, test=command, seconds=1)
        with project.box:
            project.measure()
        assert containers_of(installation.installation) == []


def test_close_stops_its_own_containers_and_no_others(installation, open_sandbox, tmp_path):
    sandboxes = [open_sandbox(installation), open_sandbox(installation)]
    begun = []
    with ThreadPoolExecutor() as pool:
        projects = [Project(sandbox, tmp_path, FILES, test=SLOW) for sandbox in sandboxes]
        calls = [pool.submit(project.measure, on_output=begun.append) for project in projects]
        wait_until(lambda: len(begun) == 2)
        for sandbox, call, remaining in zip(sandboxes, calls, (1, 0), strict=True):
            sandbox.close()
            assert isinstance(call.exception(), StoppedError)
            assert len(containers_of(installation.installation)) == remaining


def test_a_dead_workers_container_expires_and_only_its_own_run_removes_it(
    installation, open_sandbox, tmp_path
):
    other = f"{installation.installation}-other"
    try:
        die_at_first_output(installation, run="dead", test="echo begun; sleep 600")
        die_at_first_output(installation, installation=other, run="dead", test=SLOW)
        wait_until(lambda: containers_of(installation.installation)[0]["State"] == "exited")
        sandbox = open_sandbox(installation)
        sandbox.remove_leftovers("another")
        assert len(containers_of(installation.installation)) == 1
        sandbox.remove_leftovers("dead")
        assert containers_of(installation.installation) == []
        assert len(containers_of(other)) == 1
    finally:
        remove_installation(other)


def test_an_install_cut_off_by_kill_9_is_done_again(installation, open_sandbox, tmp_path):
    commands = {"install": "echo begun; sleep 2; echo whole > ~/state", "test": "cat ~/state"}
    die_at_first_output(installation, **commands)
    sandbox = open_sandbox(installation)
    project = Project(sandbox, tmp_path, FILES, **commands)
    assert project.installs()
    before = set(volumes_of(installation.installation))
    sandbox.remove_leftovers("1")
    assert len(before - set(volumes_of(installation.installation))) == 1
    progress = []
    assert project.measure(on_progress=progress.append).output == "whole\n"
    assert progress == []


@contextmanager
def forwarding_socket():
    """Yields a TCP address that leads to the daemon, as a remote one's would, and a function that cuts it."""
    with closing(docker.from_env()) as client:
        target = getattr(client.api._custom_adapter, "socket_path", None) or pytest.skip("Docker is remote.")
    opened = []

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with suppress(OSError):
            while True:
                near, peer = listener.accept()
                if sys.platform == "linux" and not is_ours(peer):
                    near.close()
                    continue
                far = socket.socket(socket.AF_UNIX)
                opened.extend((near, far))
                far.connect(target)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=copy, args=ends, daemon=True).start()

    def cut():
        for end in (listener, *opened):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def is_ours(peer):
        """The daemon must not be open to the machine's other users."""
        port = f":{peer[1]:04X}"
        sockets = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
        return any(fields[1].endswith(port) and fields[7] == str(os.geteuid()) for fields in sockets)

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, daemon=True).start()
    try:
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", cut
    finally:
        cut()


def test_a_remote_daemon_installs_and_tests(installation, open_sandbox, tmp_path):
    with forwarding_socket() as (address, _), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", address)
        commands = {"install": "tr 1 2 < a > ~/kept", "test": "cat a ~/kept"}
        assert Project(open_sandbox(installation), tmp_path, {"a": "1"}, **commands).measure().output == "12"


@pytest.mark.parametrize("commands", [{"test": SLOW}, {"install": SLOW, "test": "true"}])
def test_docker_going_away_mid_run_is_an_outage_not_a_result(installation, open_sandbox, tmp_path, commands):
    with forwarding_socket() as (address, cut), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", address)
        slow = Project(open_sandbox(installation), tmp_path, FILES, **commands)
        with pytest.raises(SandboxUnavailableError):
            slow.measure(on_output=lambda _: cut())


def test_without_docker_nothing_runs_anywhere(open_sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "unix:///nonexistent/docker.sock")
    sandbox = open_sandbox(SandboxSettings("away", tmp_path / "data"))
    with pytest.raises(SandboxUnavailableError, match="Start Docker"):
        Project(sandbox, tmp_path, FILES, test=f"touch {tmp_path}/ran").measure()
    [finding] = sandbox.diagnose()
    assert not finding.ok and "Start Docker" in finding.remedy
    assert not (tmp_path / "ran").exists() and not (tmp_path / "data").exists()


def test_importing_the_sandbox_loads_neither_docker_nor_git():
    code = "import sys; from sandbox import *; sys.exit(bool({'docker', 'git'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
