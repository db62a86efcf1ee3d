import os
import subprocess
import sys
from pathlib import Path

import pytest

from policy import StoppedError
from sandbox import Ending, SandboxSettings
from tests.sandbox.projects import PASSING, Project, outcomes
from tests.support.waiting import wait_until


@pytest.fixture
def project(open_sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "unix:///nonexistent/docker.sock")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    sandbox = open_sandbox(SandboxSettings("dev", tmp_path / "data", "process", install_network=False))
    return lambda files, **settings: Project(sandbox, tmp_path, files, **settings)


def test_it_runs_the_same_recipes_and_says_that_no_promise_holds(project):
    result = project(PASSING).measure({"src/thing.py": "", "test_b.py": "import thing\ndef test_b(): 1 / 0"})
    assert outcomes(result) == {"test_a.py::test_a": "passed", "test_b.py::test_b": "failed"}
    assert result.driver == "process" and "None of the sandbox's promises holds" in result.notes[0]
    assert not project(PASSING).installs()


def test_the_environment_is_scrubbed_and_the_folder_removed(project, monkeypatch):
    monkeypatch.setenv("A_HOST_VARIABLE", "from-the-host")
    printing = project({"a": ""}, test="pwd; env")
    with printing.box:
        output = printing.measure().output
    assert "from-the-host" not in output and "HOME=" in output
    assert not Path(output.splitlines()[0]).exists()


@pytest.mark.parametrize(("then", "ending"), [("wait", Ending.TIME_LIMIT), ("true", Ending.EXITED)])
def test_children_end_with_the_job(project, then, ending):
    seconds = 3 if ending is Ending.TIME_LIMIT else 60
    result = project({"a": ""}, test=f"sleep 100 & echo $!; {then}", seconds=seconds).measure()
    assert result.ending is ending
    state = ["ps", "-o", "stat=", "-p", result.output.strip()]
    wait_until(lambda: subprocess.run(state, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))


def test_a_stop_ends_the_job(project):
    output = []
    with pytest.raises(StoppedError):
        project({"a": ""}, test="echo begun; sleep 60").measure(
            on_output=output.append, should_stop=lambda: bool(output)
        )
