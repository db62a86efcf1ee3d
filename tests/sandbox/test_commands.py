"""Commands in the project's environment, and the admin's settings for a project."""

from contextlib import closing

import pytest

from policy import Redactor, UserError
from sandbox import Ending, ProjectSettings, Sandbox, SandboxSettings, Watch, detect_recipe
from tests.sandbox.projects import SECRET, Project, outcomes
from tests.support.repositories import Executable, Symlink, snapshot_of

pytestmark = pytest.mark.docker

FILES = {
    **{f"many/{number}": "same\n" for number in range(150)},
    "a.txt": "a\n",
    "tool": Executable("true\n"),
    "link": Symlink("a.txt"),
    "tracked.log": "old\n",
    ".gitignore": "*.log\nout/\n",
    "sub/.gitignore": "!keep.log\n/local\n",
}


@pytest.fixture(scope="module")
def box(shared_installation, tmp_path_factory):
    with closing(Sandbox(shared_installation, Redactor([SECRET]))) as sandbox:
        commands = {"install": "echo 1 > installed", "test": "ls; echo 1 > left-by-tests"}
        yield Project(sandbox, tmp_path_factory.mktemp("commands"), FILES, **commands)


def run(box, command):
    result = box.box.run_command(box.base, command, Watch())
    return {edit.path: (edit.mode, edit.content) for edit in result.edits}, result


def test_changes_come_back_as_edits(box):
    edits, result = run(
        box,
        "echo b > a.txt; chmod -x tool; rm link; mkdir new; printf '\\0\\nreport\\n' > 'new/-é *'; "
        f"chmod +x new/*; : > empty; sed -i s/absent// many/*; echo new > tracked.log; echo {SECRET}; exit 3",
    )
    assert edits == {
        "a.txt": ("100644", b"b\n"),
        "tool": ("100644", b"true\n"),
        "link": ("120000", None),
        "new/-é *": ("100755", b"\0\nreport\n"),
        "empty": ("100644", b""),
        "tracked.log": ("100644", b"new\n"),
    }
    assert (result.exit_code, result.output, result.notes) == (3, "[REDACTED]\n", ())


def test_changes_that_were_not_accepted_are_gone_at_the_next_call(box):
    run(box, "echo b > a.txt; mkdir ghosts; touch ghosts/one; rm tool")
    edits, result = run(box, "cat a.txt tool; test -e ghosts")
    assert (edits, result.output, result.exit_code) == ({}, "a\ntrue\n", 1)


def test_r6_caches_ignored_files_and_earlier_leftovers_stay_out(box):
    box.box.try_tests(box.base, Watch())
    edits, result = run(
        box,
        "mkdir -p out __pycache__ x.egg-info node_modules/x sub/.git; echo 2 | tee installed left-by-tests "
        "out/a b.log sub/b.log sub/keep.log sub/local local __pycache__/a x.egg-info/a node_modules/x/a "
        "sub/.git/config .coverage",
    )
    assert edits.keys() == {"sub/keep.log", "local"}
    assert "there before the command are not kept: installed, left-by-tests." in result.notes[0]


def test_links_special_files_and_odd_names_never_come_back(box):
    edits, result = run(
        box,
        "ln -s /etc/passwd leak; ln -s /etc folder; mkfifo pipe; ln -sf /etc/passwd a.txt; rm link; "
        "touch link ../outside 'new\nline' '..\\x' .GIT fine",
    )
    assert edits.keys() == {"fine"} and result.notes[0].startswith("Links, special files")


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("seq 100 | xargs touch", 100),
        ("seq 100 | xargs touch; echo b > a.txt", 0),
        ("rm -r many", 0),
        ("head -c 4M /dev/zero > big", 1),
        ("head -c 4M /dev/zero > big; echo > more", 0),
        ("truncate -s 900G sparse", 0),
    ],
)
def test_a_change_past_the_limits_is_dropped_whole(box, command, kept):
    edits, result = run(box, command)
    assert len(edits) == kept and any("100 files or 4 MB" in note for note in result.notes) is (kept == 0)


@pytest.mark.parametrize(
    "command", ["chmod 0 many", "touch new; chmod 0 new", "mkdir new; touch new/a; chmod 0 new"]
)
def test_files_that_cannot_be_read_are_not_taken_for_deleted(box, command):
    edits, result = run(box, command)
    assert edits == {} and "could not be read" in result.notes[0]


def test_a_command_has_no_network_and_a_check_changes_nothing(box):
    assert run(box, "ls /sys/class/net")[1].output == "lo\n"
    checked = box.box.check(box.base, "cat installed; touch new; exit 2", Watch())
    assert (checked.output, checked.exit_code, checked.edits) == ("1\n", 2, ())


@pytest.mark.parametrize("command", ["", "a\0b", "x" * 40_000])
def test_a_command_that_cannot_be_passed_on_is_refused(box, command):
    with pytest.raises(UserError, match="at most"):
        run(box, command)


def test_the_process_driver_runs_no_command(open_sandbox, tmp_path):
    sandbox = open_sandbox(SandboxSettings("dev", tmp_path / "data", "process"))
    with pytest.raises(UserError, match="only in a container"):
        run(Project(sandbox, tmp_path, {"a": ""}, test="true"), f"touch {tmp_path}/ran")
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def configured(shared_installation, open_sandbox, tmp_path):
    def make(files, **settings):
        base = snapshot_of(tmp_path, files)
        recipe = detect_recipe(base, ProjectSettings(**settings))
        return open_sandbox(shared_installation).project(recipe, base, repository="one", run="1"), base

    return make


def test_a_project_in_a_folder_gets_its_values_and_its_build(configured):
    tests = "import os\ndef test_a(): assert open('built').read() == os.environ['V'] == '$HOME \"'\n"
    files = {"api/test_a.py": tests, "api/test_b.py": "def test_b(): pass", "test_c.py": "1 / 0"}
    settings = {"environment": {"V": '$HOME "'}, "build_command": 'printf %s "$V" > built'}
    project, base = configured(files, folder="api", **settings)
    result = project.measure(base, Watch(), ["api/test_a.py::test_a"])
    assert outcomes(result) == {"api/test_a.py::test_a": "passed"}
    assert result.cases["api/test_a.py::test_a"].file == "api/test_a.py"
    made = project.run_command(base, "pytest --version > version", Watch())
    assert made.exit_code == 0 and [edit.path for edit in made.edits] == ["api/version"]


def test_a_build_command_that_fails_is_a_failed_build(configured):
    project, base = configured({"a": ""}, test_command="echo tested", build_command="echo broken; false")
    result = project.measure(base, Watch())
    assert (result.ending, result.output, result.cases) == (Ending.BUILD_FAILED, "broken\n", {})


def test_peaks_are_measured(configured):
    project, base = configured({"a": ""}, test_command="head -c 50M /dev/zero > /tmp/held")
    peak = project.measure(base, Watch()).peak_memory_mb
    assert 50 <= (peak or pytest.skip("This kernel keeps no peak.")) < 150


def test_the_fingerprint_follows_what_could_change_a_result(configured):
    variants = ({}, {}, {"environment": {"A": "1"}}, {"limits": {"pids": 99}}, {"build_command": "true"})
    prints = [configured({"a": ""}, test_command="true", **one)[0].fingerprint(Watch()) for one in variants]
    assert prints[0] == prints[1] and len(set(prints)) == 4
