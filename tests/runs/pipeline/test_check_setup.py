from tests.support.calculator import FILES, TESTS

NEEDY = """
import pytest

def test_signing():
    open("keys/signing.pem")

@pytest.mark.parametrize("n", range(3))
def test_optional(n):
    pytest.importorskip("fancy_extra")
"""


def test_a_working_project_gets_its_commands_counts_and_proposed_limits_with_no_model(workshop):
    (project,) = workshop.check_setup().projects

    assert (workshop.states(), workshop.run.reason) == (
        ["queued", "preparing", "verifying", "completed"],
        "The set-up works.",
    )
    assert (project.works, project.test_command, project.passed, project.advice) == (True, "pytest", 1, ())
    assert project.peak_memory_mb < project.proposed_limits.memory_mb < 2048
    assert project.seconds < project.proposed_limits.seconds < 600
    assert workshop.model.requests == []


def test_v10_skips_and_withheld_files_are_listed_with_what_to_fix(workshop):
    report = workshop.check_setup({**FILES, "test_calc.py": TESTS + NEEDY, "keys/signing.pem": "key"})

    (project,) = report.projects
    assert (report.works, report.withheld) == (False, ("keys/signing.pem",))
    assert [(group.count, "fancy_extra" in group.reason) for group in project.skips] == [(3, True)]
    assert "keys/signing.pem" in project.advice[0]
    assert "mark them as test fixtures" in workshop.run.reason


def test_a_limit_that_was_reached_is_proposed_higher(workshop):
    (project,) = workshop.check_setup({"a": ""}, test_command="sleep 60", limits={"seconds": 1}).projects
    assert (project.works, project.proposed_limits.seconds) == (False, 2)
    assert "time limit. Raise that limit" in project.advice[0]


def test_each_project_of_a_monorepo_is_checked_whatever_becomes_of_the_others(workshop):
    sub_projects = [
        {
            "name": "broken",
            "folder": "a",
            "install_command": "echo no such package; false",
            "test_command": "true",
        },
        {"name": "untested", "folder": "b"},
        {"name": "untidy", "folder": "b", "test_command": "true", "lint_command": "false"},
    ]
    broken, untested, untidy = workshop.check_setup(
        {"a/x": "", "b/x": ""}, sub_projects=sub_projects
    ).projects

    assert "no such package" in broken.output
    assert "No tests were found" in untested.advice[0]
    assert "lint command fails on the base" in untidy.advice[0]
