import pytest

from runs.audit.models import AuditEntry
from runs.repos.models import Repository

FORM = {
    "image": "python:3.12",
    "folder": "./backend/",
    "install_command": "make deps",
    "build_command": "make\r\nmake docs",
    "test_command": "make check </textarea>",
    "lint_command": "ruff check",
    "environment": "\r\nexport TZ=UTC\r\nFLAGS='-a -b'",
    "postgresql": "on",
    "postgresql_image": "postgres:16",
    "redis_image": "not ticked",
    "memory_mb": " 4096 ",
    "cpus": "0.5",
    "seconds": "",
}
STORED = {
    "image": "python:3.12",
    "folder": "backend",
    "install_command": "make deps",
    "build_command": "make\nmake docs",
    "test_command": "make check </textarea>",
    "lint_command": "ruff check",
    "environment": {"TZ": "UTC", "FLAGS": "-a -b"},
    "services": [{"kind": "postgresql", "image": "postgres:16"}],
    "limits": {"memory_mb": 4096, "cpus": 0.5},
}
PAGES = ("", "/agents", "/fixtures", "/new-sub-project", "/sub-projects", "/sub-projects/web")


@pytest.fixture
def admin(console_as):
    return console_as("admin")


@pytest.fixture
def path(repository):
    return f"/repos/{repository.pk}/settings"


def stored(repository):
    return Repository.objects.get(pk=repository.pk)


def test_the_form_stores_every_setting_and_blanks_go_back_to_the_defaults(admin, path, repository):
    page = admin.post(path, FORM, follow=True)
    assert stored(repository).project == STORED
    assert 'name="memory_mb" value="4096" placeholder="Default: 2048"' in page.text
    assert 'name="seconds" value="" placeholder="Default: 600"' in page.text

    admin.post(path, page.context["form"].values)
    assert (stored(repository).project, AuditEntry.objects.count()) == (STORED, 1)
    admin.post(path, {})
    assert stored(repository).project == {}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"environment": "\nA=1\nA=2"}, "line 3"),
        ({"memory_mb": "2 GB"}, "Memory (MB): Give a plain number"),
        ({"seconds": "1.000"}, "Time (seconds): Give a plain number"),
        ({"cpus": "nan"}, "CPUs: Give a plain number"),
        ({"pids": "0"}, "Processes: Input should be greater than or equal to 16"),
        ({"pids": "9" * 5000}, "Processes: "),
        ({"image": "my image"}, "Image: Give an image"),
        ({"postgresql_image": "-x"}, "Services: Give an image"),
        ({"folder": "../up"}, "Sub-folder: "),
        ({"lint_command": "a\0"}, "Lint command: Remove the NUL"),
        ({"environment": "T=ghp_" + "Zq8" * 12}, "“Environment values” holds a secret"),
    ],
)
@pytest.mark.parametrize("page", ["", "/new-sub-project"])
def test_a_refused_form_names_the_field_and_keeps_what_was_typed(admin, path, repository, page, fault, said):
    typed = {**FORM, "name": "web", **fault}
    response = admin.post(path + page, typed)
    assert response.status_code == 422 and said in response.context["error"]
    assert "make check &lt;/textarea&gt;</textarea>" in response.text
    assert f'value="{typed["memory_mb"]}"' in response.text and 'name="postgresql" checked' in response.text
    assert ">\n" + typed["environment"].partition("'")[0] in response.text
    assert (stored(repository).project, stored(repository).sub_projects) == ({}, [])


def test_sub_projects_are_added_edited_and_removed(admin, path, repository):
    admin.post(f"{path}/new-sub-project", {**FORM, "name": "api", "paths": "shared/**\r\n\r\n*.proto"})
    listed = admin.post(f"{path}/new-sub-project", {"name": "new", "folder": "web"}, follow=True)
    api = {**STORED, "name": "api", "paths": ["shared/**", "*.proto"]}
    assert stored(repository).sub_projects == [api, {"name": "new", "folder": "web"}]
    assert "no test runs for a change outside" in listed.text

    shown = admin.get(f"{path}/sub-projects/api").context["form"].values
    admin.post(f"{path}/sub-projects/api", {**shown, "name": "server"})
    admin.post(f"{path}/sub-projects/new", {"remove": "1"})
    assert (stored(repository).sub_projects, stored(repository).project) == ([api | {"name": "server"}], {})

    assert admin.get(f"{path}/sub-projects/api").status_code == 404
    late = admin.post(f"{path}/sub-projects/api", shown)
    assert late.status_code == 404 and "make deps</textarea>" in late.text


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({"name": "web", "folder": "b"}, "Two sub-projects are named web"),
        ({"name": "my app", "folder": "b"}, "Name: Use up to 40"),
        ({"name": "app"}, "Give a folder or path patterns"),
        ({"name": "app", "paths": "a\\"}, "pattern"),
    ],
)
def test_a_bad_sub_project_is_refused(admin, path, form, said):
    admin.post(f"{path}/new-sub-project", {"name": "web", "folder": "a"})
    assert said in admin.post(f"{path}/new-sub-project", form).context["error"]


def test_fixtures_are_marked_by_exact_path(admin, keyed_repository):
    path = f"/repos/{keyed_repository.pk}/settings/fixtures"
    assert "the model's provider can too" in admin.get(path).text
    refused = admin.post(path, {"paths": "keys/*.pem"})
    assert refused.status_code == 422 and "keys/*.pem</textarea>" in refused.text
    admin.post(path, {"paths": " keys/a.pem\r\n\r\n.env\r\n"})
    assert stored(keyed_repository).fixtures == [".env", "keys/a.pem"]
    admin.post(path, {"paths": ""})
    assert stored(keyed_repository).fixtures == []


def test_the_agents_settings_are_saved_or_kept_in_the_form(admin, path, repository):
    form = {"plan_approval": "on", "command_mode": "allowlist", "command_prefixes": "ruff format\r\na | b"}
    refused = admin.post(f"{path}/agents", form).text
    assert "prefix 2" in refused and "a | b</textarea>" in refused and '"allowlist" checked' in refused
    admin.post(f"{path}/agents", form | {"command_prefixes": "ruff format\r\n"})
    now = stored(repository)
    assert (now.plan_approval, now.command_mode, now.command_prefixes) == (True, "allowlist", ["ruff format"])


@pytest.mark.parametrize(("name", "status"), [("viewer", 403), ("approver", 403), ("outsider", 404)])
def test_only_an_admin_opens_or_changes_settings(console_as, path, repository, name, status):
    Repository.objects.update(sub_projects=[{"name": "web", "folder": "web"}])
    other = console_as(name)
    for page in PAGES:
        assert other.get(path + page).status_code == status, page
        assert other.post(path + page, {**FORM, "name": "x", "remove": "1"}).status_code in (status, 405), (
            page
        )
    assert not AuditEntry.objects.exclude(action="access.refused").exists()


def test_others_see_a_summary(console_as, repository):
    sub_project = {"name": "web", "paths": ["web/**"], "test_command": "npm test"}
    Repository.objects.update(
        project=STORED,
        sub_projects=[sub_project],
        fixtures=["keys/a.pem"],
        command_mode="allowlist",
        command_prefixes=["gofmt -w"],
    )
    page = console_as("viewer").get(f"/repos/{repository.pk}").text
    shown = ("make check &lt;", "TZ=UTC", "PostgreSQL postgres:16", "Memory (MB): 4096", "web/**", "npm test")
    assert [text for text in (*shown, "keys/a.pem", "gofmt -w") if text not in page] == []
    assert "/settings" not in page and "<textarea" not in page


def test_docs_paths_and_no_tests_are_saved_and_kept_when_refused(admin, path, repository):
    admin.post(path, {"docs_paths": "/docs/\r\n*.md", "no_tests": "on"})
    refused = admin.post(path, {"docs_paths": "guide/\r\n**"}).text
    assert "Docs path 2 matches code too" in refused
    assert "guide/" in refused
    repository.refresh_from_db()
    assert (repository.docs_paths, repository.no_tests) == (["/docs/", "*.md"], True)
