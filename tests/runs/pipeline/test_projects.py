"""A repository's settings at work: monorepos, gates, fixtures and the cached baseline."""

from datetime import timedelta

from django.db.models import F

from runs.core.models import Measurement
from runs.repos.models import Repository
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support.calculator import FINISH, script
from tests.support.model_server import call, calls
from tests.support.repositories import commit_files

MONOREPO = {"api/word": "bad\n", "web/word": "good\n", "shared/x": "1\n", "README.md": "Hi\n"}
IS_GOOD = "grep -x good word"
SUB_PROJECTS = [
    {"name": "api", "folder": "api", "paths": ["/shared/"], "test_command": IS_GOOD},
    {"name": "web", "folder": "web", "paths": ["/shared/"], "test_command": IS_GOOD},
]


def write(path, content="good\n"):
    return call("write_file", path=path, content=content)


def change_monorepo(workshop, *coder, **settings):
    project = {"sub_projects": SUB_PROJECTS} | settings
    workshop.start(script([*coder, FINISH]), files=MONOREPO, project=project)
    return workshop.evidence()


def change_word(workshop, **settings):
    project = {"test_command": IS_GOOD} | settings
    workshop.start(
        script([write("word"), FINISH]), files={"word": "bad\n", "test.pem": "key"}, project=project
    )
    return workshop.evidence()


def test_only_the_projects_that_a_change_touches_run_and_the_rest_are_named(workshop):
    evidence = change_monorepo(workshop, calls(write("api/word"), call("run_tests")))

    assert (evidence.verdict, evidence.projects_not_run) == ("proven", ("web",))
    assert set(Measurement.objects.values_list("project", flat=True)) == {"api"}
    assert "api: 1 passed" in workshop.asked("coder")[1].last
    assert "Not run, since the change does not touch them: web." in workshop.run.revision.body


def test_a_shared_path_runs_each_project_that_lists_it_and_the_worst_verdict_stands(workshop):
    evidence = change_monorepo(workshop, calls(write("shared/x"), write("api/word"), write("web/word", "no")))

    assert (evidence.verdict, evidence.projects_not_run) == ("failing", ())
    assert evidence.explanation.startswith("web: ")
    assert [case.id for case in evidence.tests.fixed] == [f"api: {IS_GOOD}"]


def test_a_change_that_touches_no_project_is_unverified(workshop):
    evidence = change_monorepo(workshop, write("README.md"))
    assert (evidence.verdict, evidence.measurements) == ("unverified", ())
    assert any("No project covers README.md" in note for note in evidence.notes)


def test_a_main_test_command_takes_the_paths_that_no_sub_project_covers(workshop):
    evidence = change_monorepo(workshop, write("README.md"), test_command="grep good README.md")
    assert (evidence.verdict, evidence.projects_not_run) == ("proven", ("api", "web"))


def test_a_sub_project_that_does_not_install_is_unverified_and_the_work_is_kept(workshop):
    broken = [SUB_PROJECTS[0] | {"install_command": "echo no such package; false"}]
    evidence = change_monorepo(workshop, calls(write("api/word"), call("run_tests")), sub_projects=broken)

    assert evidence.verdict == "unverified"
    assert "no such package" in workshop.asked("coder")[1].last


def test_the_folder_values_and_build_command_apply(workshop):
    project = {
        "folder": "api",
        "environment": {"WANTED": "good $(not run)"},
        "build_command": "cp word built",
        "test_command": 'grep -xF "$WANTED" built',
    }
    workshop.start(script([write("api/word", "good $(not run)\n"), FINISH]), files=MONOREPO, project=project)
    assert workshop.evidence().verdict == "proven"


def test_a_failing_lint_command_makes_the_change_failing_and_goes_to_the_coder(workshop):
    evidence = change_word(workshop, lint_command="echo too plain a word; false")

    assert (evidence.verdict, [check.passed for check in evidence.checks]) == ("failing", [False])
    assert "fails:\ntoo plain a word" in workshop.asked("coder")[2].last


def test_a_secret_of_ours_in_the_settings_never_reaches_a_container(workshop):
    run = workshop.queue()
    Repository.objects.update(project={"environment": {"KEY": REGISTERED_SECRET}})
    run = workshop.work()
    assert (run.state, run.projects) == ("failed", [])


def base_was_reused(evidence):
    return any("The base was measured in run" in note for note in evidence.notes)


def test_the_baseline_is_reused_only_for_the_same_tree_and_environment(workshop):
    assert not base_was_reused(change_word(workshop))
    assert base_was_reused(change_word(workshop))
    assert workshop.evidence().verdict == "proven"

    Measurement.objects.update(at=F("at") - timedelta(days=2))
    assert not base_was_reused(change_word(workshop))
    assert not base_was_reused(change_word(workshop, environment={"A": "1"}))
    commit_files(workshop.remote, {"other": "x"})
    assert not base_was_reused(change_word(workshop))


def test_v10_a_marked_fixture_reaches_the_tests(workshop):
    evidence = change_word(workshop, test_command="cat test.pem")
    assert (evidence.verdict, evidence.withheld) == ("unverified", ("test.pem",))

    Repository.objects.update(fixtures=["test.pem"])
    evidence = change_word(workshop, test_command="cat test.pem")
    assert (evidence.verdict, evidence.withheld, base_was_reused(evidence)) == ("passing", (), False)
