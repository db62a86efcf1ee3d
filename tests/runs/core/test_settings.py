from dataclasses import replace

import pytest

from policy import UserError
from runs.audit.models import AuditEntry
from runs.core import actions, jobs
from runs.core.errors import ForbiddenError
from runs.core.states import State, can_move
from runs.pipeline.answers import answer_job
from runs.repos.models import Repository
from tests.support.repositories import make_repository


def update(cast, **settings):
    return actions.update_repository(cast.repository.pk, **settings, actor=cast.admin)


def test_settings_are_merged_and_audited_with_before_and_after(cast):
    update(cast, test_command="make\r\ntest", limits={"seconds": 60})
    repository = update(cast, limits={"pids": 64}, services=[{"kind": "redis"}], command_mode="ask")

    assert repository.project == {
        "test_command": "make\ntest",
        "limits": {"seconds": 60, "pids": 64},
        "services": [{"kind": "redis"}],
    }
    detail = AuditEntry.objects.last().detail
    assert (detail["before"]["command_mode"], detail["after"]["command_mode"]) == ("off", "ask")
    assert update(cast, environment={"INDENT": "  "}).project["environment"] == {"INDENT": "  "}
    assert "test_command" not in update(cast, test_command="").project


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folder": "../x"}, "folder: "),
        ({"image": "--privileged"}, "image: "),
        ({"limits": {"memory_mb": 0}}, "limits.memory_mb: "),
        ({"limits": {"memory": 100}}, "limits.memory: "),
        ({"environment": {"A B": "1"}}, "environment."),
        ({"environment": {"FORGEAI_KIT": "1"}}, "the sandbox itself sets FORGEAI_KIT"),
        ({"environment": {"T": "ghp_" + "Zq8" * 12}}, "environment holds a secret"),
        ({"services": [{"kind": "mysql"}]}, "services.0.kind: "),
        ({"test_comand": "make"}, "test_comand: "),
        ({"test_command": "a\ud800"}, "test_command: "),
        ({"sub_projects": [{"name": "a"}]}, "give a folder or path patterns"),
        ({"sub_projects": [{"name": "a|b", "folder": "a"}]}, "sub_projects.0.name: "),
        ({"sub_projects": [{"name": "a", "folder": "a"}] * 2}, "Two sub-projects are named a"),
        ({"sub_projects": [{"name": "a", "paths": ["a\\"]}]}, "sub_projects.0"),
        ({"command_mode": "always"}, "off, ask, allowlist, on"),
        ({"command_prefixes": ["ls", "make && deploy"]}, "prefix 2"),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_a_bad_setting_is_refused_by_its_name_and_nothing_is_saved(cast, settings, message):
    with pytest.raises(UserError, match=message):
        update(cast, plan_approval=True, **settings)
    assert not Repository.objects.get().plan_approval


@pytest.fixture
def keyed(cast, tmp_path, settings, monkeypatch):
    """A local repository with key files, and a worker that answers at once."""
    settings.FORGEAI = replace(settings.FORGEAI, data_dir=tmp_path / "data", local_repo_roots=(tmp_path,))
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    source = make_repository(tmp_path / "keyed", {"tests/a.pem": "a", "tests/b.pem": "b", "a.py": ""})
    return actions.connect_repository(str(source), actor=cast.admin)


def test_each_fixture_mark_and_its_removal_is_audited(cast, keyed):
    actions.set_fixtures(keyed.pk, ["./tests/a.pem", ""], actor=cast.admin)
    assert actions.set_fixtures(keyed.pk, ["tests/b.pem"], actor=cast.admin).fixtures == ["tests/b.pem"]

    entries = AuditEntry.objects.filter(action__startswith="fixture").order_by("pk")
    assert [(entry.action, entry.detail["path"]) for entry in entries] == [
        ("fixture.marked", "tests/a.pem"),
        ("fixture.marked", "tests/b.pem"),
        ("fixture.unmarked", "tests/a.pem"),
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("tests/*.pem", "has no file"),
        (".env", "has no file"),
        ("a.py", "not withheld"),
        (".git/config", "never"),
    ],
)
def test_only_a_tracked_and_withheld_file_can_be_marked(cast, keyed, path, message):
    with pytest.raises(UserError, match=message):
        actions.set_fixtures(keyed.pk, [path], actor=cast.admin)


def test_only_an_admin_marks_fixtures(cast):
    with pytest.raises(ForbiddenError):
        actions.set_fixtures(cast.repository.pk, [], actor=cast.approver)


def test_a_check_of_the_set_up_has_no_way_to_an_agent_or_to_publishing():
    reachable = {target for state in State for target in State if can_move(state, target, is_check=True)}
    assert not reachable & {State.PLANNING, State.CODING, State.AWAITING_PUBLISH_APPROVAL, State.PUBLISHING}
    assert can_move(State.VERIFYING, State.COMPLETED, is_check=True)
