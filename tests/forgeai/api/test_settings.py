import pytest

from forgeai.api.repository_schemas import LimitChanges, NewSubProject, SubProjectAnswer
from forgeai.console.project_form import LABELS, LIMITS
from runs.audit.models import AuditEntry
from runs.repos.projects import SubProject
from sandbox import Limits

SETTINGS = {
    "test_command": "make check",
    "install_command": "make deps",
    "build_command": "make",
    "lint_command": "ruff check",
    "image": "python:3.12",
    "folder": "backend",
    "environment": {"TZ": "UTC"},
    "services": [{"kind": "redis", "image": None}],
    "command_mode": "allowlist",
    "command_prefixes": ["ruff format"],
    "docs_paths": ["/docs/", "*.md"],
    "no_tests": True,
}


@pytest.fixture
def patch(api_as, repository):
    admin = api_as("admin")
    return lambda body: admin.send(f"/repos/{repository.pk}", body, "PATCH")


def test_the_api_and_the_form_know_every_setting():
    assert set(LimitChanges.model_fields) == set(LIMITS) == set(Limits.model_fields)
    assert (
        set(NewSubProject.model_fields) == set(SubProjectAnswer.model_fields) == set(SubProject.model_fields)
    )
    assert set(SubProject.model_fields) - set(LABELS) == {"limits"}


def test_what_is_patched_is_read_and_can_be_sent_back(patch, api_as, repository):
    web = {"name": "web", "paths": ["web/**"], "limits": {"cpus": 1}}
    patch(SETTINGS | {"limits": {"seconds": 60}, "sub_projects": [web]})
    patch({"limits": {"pids": 64, "seconds": None}, "image": None})

    read = api_as("viewer").read(f"/repos/{repository.pk}").json()
    assert {name: read[name] for name in SETTINGS} == SETTINGS
    assert read["limits"] == Limits(seconds=60, pids=64).model_dump()
    (sub_project,) = read["sub_projects"]
    assert (sub_project["paths"], sub_project["limits"]["cpus"], sub_project["image"]) == (
        ["web/**"],
        1,
        None,
    )

    assert patch({name: read[name] for name in (*SETTINGS, "limits", "sub_projects")}).json() == read
    assert AuditEntry.objects.filter(action="repository.changed").count() == 2
    emptied = {"environment": {}, "services": [], "sub_projects": [], "command_prefixes": []}
    assert patch(emptied).json() == read | emptied


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"limits": {"seconds": True}}, "limits.seconds"),
        ({"limits": {"cpus": float("nan")}}, "limits.cpus"),
        ({"limits": {"memory_mb": 0}}, "limits.memory_mb"),
        ({"limits": {"memory": 512}}, "limits.memory"),
        ({"environment": {"A B": "1"}}, "environment"),
        ({"environment": {"\ud800": "\ud800"}}, "environment"),
        ({"folder": "\ud800"}, "folder"),
        ({"services": [{"kind": "mysql"}]}, "services.0.kind"),
        ({"sub_projects": [{"name": "web"}]}, "sub_projects.0"),
        ({"command_mode": "always"}, "command_mode"),
        ({"fixtures": [".env"]}, "fixtures"),
    ],
)
def test_a_bad_setting_is_422_and_changes_nothing(patch, repository, body, named):
    response = patch({"test_command": "true", **body})
    repository.refresh_from_db()
    assert (response.status_code, repository.project) == (422, {})
    assert named in response.json()["detail"]


@pytest.mark.postgresql
def test_fixtures_are_replaced_as_a_whole(api_as, keyed_repository):
    admin, route = api_as("admin"), f"/repos/{keyed_repository.pk}/fixtures"
    assert admin.send(route, {"paths": ["keys/a.pem"]}, "PUT").json()["fixtures"] == ["keys/a.pem"]
    assert admin.send(route, {"paths": [".env"]}, "PUT").json()["fixtures"] == [".env"]
    for body in ({}, {"paths": ["keys/gone.pem"]}, {"paths": ["\ud800.pem"]}, {"paths": ["a\0.pem"]}):
        assert admin.send(route, body, "PUT").status_code == 422, body


@pytest.mark.parametrize(("name", "status"), [("viewer", 403), ("approver", 403), ("outsider", 404)])
def test_only_an_admin_changes_them(api_as, repository, name, status):
    other, route = api_as(name), f"/repos/{repository.pk}"
    assert other.send(route, {"command_mode": "on"}, "PATCH").status_code == status
    assert other.send(f"{route}/fixtures", {"paths": []}, "PUT").status_code == status
