"""The coder's warm container, and fresh ones that are started ahead."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from policy import StoppedError
from sandbox import Ending, Watch
from tests.sandbox.projects import Project, outcomes
from tests.support.docker import containers_of
from tests.support.repositories import Executable, Symlink
from tests.support.waiting import wait_until

pytestmark = pytest.mark.docker

# Each tree brings its own test command, and the first line of output names the container.
RUN = "cat /etc/hostname; sh ./run"


def tried(project, script, changes=None):
    """The container's name, the rest of the output, and the result."""
    result = project.box.try_tests(project.snapshot({"run": script, **(changes or {})}), Watch())
    return *result.output.split("\n", 1), result


def test_only_what_changed_is_sent_and_named(project):
    box = project({"kept": "1", "edited": "1", "gone/a/b": "1", "to folder": "1"}, test=RUN)
    script = 'stat -c %i kept; tr "\\0" , < "$FORGEAI_KIT/changed" || echo fresh; echo; find . | sort | xargs'
    first, before, _ = tried(box, script)
    changes = {"edited": "2", "gone/a/b": None, "to folder": None, "to folder/-é\n": Executable("")}
    second, after, _ = tried(box, script, changes)
    assert first == second and "fresh" in before
    inode, rest = after.split("\n", 1)
    assert before.startswith(f"{inode}\n")
    assert rest.startswith("edited,gone/a/b,to folder,to folder/-é\n,\n") and "./gone" not in rest


def test_v9_edits_of_one_size_within_a_second_run_no_stale_bytecode_or_binary(project):
    makefile = "all: built\n\t@cat built\nbuilt: value.py\n\t@cp value.py built\n"
    box = project({"Makefile": makefile}, test=RUN)
    script = "python3 -c 'import value'; make -s 2>/dev/null; stat -c %Y value.py; ls __pycache__ | wc -l"
    runs = [tried(box, script, {"value.py": f"print({number})\n"}) for number in range(4)]
    assert len({name for name, _, _ in runs}) == 1
    lines = [output.split() for _, output, _ in runs]
    assert [[*line[:2], line[3]] for line in lines] == [[f"{n}", f"print({n})", "1"] for n in range(4)]
    times = [int(line[2]) for line in lines]
    assert times == sorted(set(times))


def test_v9_nothing_built_from_a_deleted_file_is_used(project):
    box = project({"Makefile": "all: a.out\n\t@cat a.out\n%.out: %.in\n\t@cp $< $@\n", "a.in": ""}, test=RUN)
    assert tried(box, "make")[2].exit_code == 0
    assert "No rule to make target 'a.out'" in tried(box, "make", {"a.in": None})[1]


@pytest.mark.parametrize(
    ("damage", "same"),
    [
        ("cp -p b a; rm -r sub; chmod +x b; rm link; mkdir link; sleep 100 & setsid sleep 100 &", True),
        ("mv sub other; ln -s other sub", False),
        ("chmod 0 sub", False),
    ],
)
def test_what_a_test_run_did_to_files_and_processes_is_put_right(project, damage, same):
    box = project({"a": "1", "b": "2", "sub/c": "3", "link": Symlink("a")}, test=RUN)
    first, *_ = tried(box, damage)
    second, output, _ = tried(box, "cat a b sub/c link; test -x b || test -L sub || pgrep -cf '^sleep 100'")
    assert output == "12310\n" and (first == second) is same


def test_an_old_report_is_never_read_again(project):
    box = project({"test_a.py": "def test_a(): pass"})
    assert outcomes(box.box.try_tests(box.base, Watch())) == {"test_a.py::test_a": "passed"}
    result = box.box.try_tests(box.snapshot({"conftest.py": "import os; os._exit(0)"}), Watch())
    assert result.cases == {} and result.report_problem


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("sleep 60", Ending.TIME_LIMIT),
        ("head -c 9M /dev/zero > /tmp/full", Ending.DISK_LIMIT),
        ("head -c 9M /dev/zero > /tmp/full; true", Ending.EXITED),
        ("tail /dev/zero", Ending.MEMORY_LIMIT),
    ],
)
def test_a_limit_throws_the_container_away(project, script, ending):
    box = project({}, test=RUN, seconds=5 if ending is Ending.TIME_LIMIT else 60, disk_mb=8, memory_mb=64)
    first, _, result = tried(box, script)
    second, _, again = tried(box, "false")
    assert result.ending is ending and first != second
    assert (again.ending, again.exit_code) == (Ending.EXITED, 1)


SHELL = "shell=$(pgrep -o -x sh); marker=$(sed -n 's/^marker=\\(.*\\);.*/\\1/p' ../turn/script)\n"


@pytest.mark.parametrize(
    "disturbance",
    [
        "echo noise > /proc/$shell/fd/0",
        "for part in '' 0 '' ''; do printf '%s\\n\\000%s\\n' \"$part\" $marker; done > /proc/$shell/fd/3",
        "printf '\\000%s\\nmore' $marker",
        "kill -9 $shell",
    ],
)
def test_a_container_that_breaks_the_protocol_is_replaced(project, disturbance):
    box = project({}, test=RUN)
    first, *_ = tried(box, "true")
    assert tried(box, f"{SHELL}{disturbance}; exit 3")[2].exit_code != 0
    second, output, result = tried(box, "echo well; exit 4")
    assert first != second and (output, result.exit_code) == ("well\n", 4)


def test_a_forged_mark_hides_nothing_from_evidence(project):
    script = f"{SHELL}printf '\\000%s\\n' $marker | tee /proc/1/fd/1 && echo shown; tail /dev/zero"
    result = project({"run": script}, test=RUN, memory_mb=64).measure()
    assert "shown" in result.output and result.ending is Ending.MEMORY_LIMIT


def test_evidence_never_comes_from_a_container_that_ran_anything(project):
    box = project({"run": "ls /tmp; touch /tmp/used"}, test=RUN)
    box.box.anticipate(box.base, 2)
    results = [box.box.try_tests(box.base, Watch()), *(box.measure() for _ in range(3))]
    assert len({result.output for result in results}) == 4
    assert not any("used" in result.output for result in results)


def test_a_container_started_ahead_gives_what_any_fresh_one_would(installation, open_sandbox, tmp_path):
    script = 'test -e "$FORGEAI_KIT/changed"; echo $?; find . -printf "%p %y %m %s\\n" -type f | sort; cat a'
    files = {"run": script, "a": "1", "b/c/d": "2", "e": Symlink("b")}
    changes = {"a": Executable("3"), "b/c/d": None, "e": None, "e/f": "4"}
    box = Project(open_sandbox(installation), tmp_path, files, test=RUN, seconds=5)
    with box.box:
        box.box.anticipate(box.base, 2)
        box.box.prepare(Watch())
        wait_until(
            lambda: [one["State"] for one in containers_of(installation.installation)] == ["running"] * 2
        )
        ahead = {one["Id"][:12] for one in containers_of(installation.installation)}
        time.sleep(5)  # The time limit counts from the start of the test.
        with ThreadPoolExecutor() as threads:
            results = list(threads.map(box.measure, [changes] * 3))
        names, outputs = zip(*(result.output.split("\n", 1) for result in results), strict=True)
        assert len(ahead & set(names)) == 2 and len(set(outputs)) == 1 and outputs[0].startswith("1\n")


def test_a_file_that_the_install_made_is_not_lost_to_a_tree_that_was_expected(offline_project):
    box = offline_project({"a": ""}, install="echo installed > made", test="cat made")
    box.box.prepare(Watch())
    box.box.anticipate(box.snapshot({"made": "tracked"}))
    assert box.measure().output == "installed\n"


@pytest.mark.parametrize("closed", ["project", "sandbox"])
def test_closing_leaves_no_container(installation, open_sandbox, tmp_path, closed):
    sandbox = open_sandbox(installation)
    box = Project(sandbox, tmp_path, {"run": ""}, test=RUN)
    tried(box, "true")
    box.measure()
    box.box.anticipate(box.base, 3)
    (box.box if closed == "project" else sandbox).close()
    assert containers_of(installation.installation) == []


@pytest.mark.timeout(45)
def test_a_survey_that_nobody_reads_does_not_block_the_removal(installation, open_sandbox, tmp_path):
    box = Project(open_sandbox(installation), tmp_path, {}, test=RUN)
    with box.box:
        tried(box, "seq -f %0250g 10000 | xargs touch")
        time.sleep(1)
    assert containers_of(installation.installation) == []


def test_a_stop_removes_the_warm_container(installation, open_sandbox, tmp_path):
    box, output = Project(open_sandbox(installation), tmp_path, {"run": "sleep 60"}, test=RUN), []
    with pytest.raises(StoppedError):
        box.box.try_tests(box.base, Watch(lambda: bool(output), output.append))
    assert containers_of(installation.installation) == []


@pytest.mark.parametrize("started_ahead", [False, True])
def test_v9_evidence_builds_a_tracked_file_again_when_its_source_changes(project, started_ahead):
    makefile = "test: calc.sh\n\ttest `sh calc.sh` = 3\ncalc.sh: calc.in\n\tcp calc.in calc.sh\n"
    calc = project({"calc.in": "echo 3\n", "calc.sh": "echo 3\n", "Makefile": makefile}, test="make test")
    if started_ahead:
        calc.box.anticipate(calc.base)
    assert calc.measure({"calc.in": "echo 4\n"}).exit_code == 2
