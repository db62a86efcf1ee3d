import pytest

from runs.audit.models import AuditEntry
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import move
from runs.repos.models import Repository
from tests.forgeai.console.rows import BROKEN, WORKING, make_check, report_of
from tests.forgeai.console.test_run_page import HOSTILE, offered, poll_address


def test_an_operator_starts_a_check_and_a_viewer_does_not(console_as, repository):
    path, viewer = f"/repos/{repository.pk}", console_as("viewer")
    assert f"{path}/check" not in viewer.get(path).text
    assert viewer.post(f"{path}/check").status_code == 403
    assert console_as("outsider").post(f"{path}/check").status_code == 404
    assert f"{path}/check" in console_as("owner").get(path).text
    assert console_as("owner").post(f"{path}/check").url == f"/runs/{Run.objects.get(kind='check').pk}"


def test_a_check_has_its_own_stages_live_output_and_then_its_report(console_as, repository, cast):
    run, owner = make_check(repository, cast["owner"], state=State.VERIFYING), console_as("owner")
    add_event(run, Event.Kind.OUTPUT, "collecting", label="The base")
    page = owner.get(f"/runs/{run.pk}").text
    assert 'aria-current="step">Install and test<' in page and "<details open>" in page
    assert [
        word for word in (">Model<", ">Cost<", ">Plan<", ">Publish<", "Check again") if word in page
    ] == []

    run.setup_report = report_of(WORKING)
    move(run, State.COMPLETED)
    update = owner.get(poll_address(page)).text
    assert "The set-up works" in update and "Check again" in update


def test_v10_the_report_says_what_to_fix_first_and_what_was_left_out(console_as, repository, cast):
    broken = BROKEN.model_copy(update={"name": "api"})
    run = make_check(repository, cast["owner"], WORKING, broken, withheld=["keys/a.pem"], notes=["No LFS."])
    page = console_as("viewer").get(f"/runs/{run.pk}").text
    shown = (
        *("The set-up needs work", "Fix first:</strong> Mark keys/signing.pem", "pip install -e ."),
        *("pytest -q", "forgeai-sandbox", "<dd>41</dd>", "test_signing", "FileNotFoundError", "41 passed"),
        *("3</span> No module named yaml", "keys/a.pem", "No LFS.", "refused example.invalid"),
    )
    assert [text for text in shown if text not in page] == []
    assert page.index("<h2>api") < page.index("<h2>Main project")
    assert "<button" not in page.partition("<main")[2]


def test_a_reports_text_stays_text(console_as, repository, cast):
    texts = dict.fromkeys(("toolchain", "image", "install_command", "test_command", "output"), HOSTILE)
    lists = {"advice": [HOSTILE], "notes": [HOSTILE], "failures": [{"id": HOSTILE, "detail": HOSTILE}]}
    skips = [{"reason": HOSTILE, "count": 1, "examples": [HOSTILE]}]
    project = BROKEN.model_dump() | texts | lists | {"skips": skips}
    run = make_check(repository, cast["owner"], project, withheld=[f"{HOSTILE}.pem"], notes=[HOSTILE])
    page = console_as("admin").get(f"/runs/{run.pk}").text
    assert "<img src=//" not in page and page.count("<mark>U+202E</mark>") == 13


@pytest.mark.parametrize("name", ["", "web"])
def test_an_admin_applies_the_limits_that_were_shown(console_as, repository, cast, name):
    Repository.objects.update(sub_projects=[{"name": "web", "folder": "web"}])
    run = make_check(repository, cast["owner"], WORKING.model_copy(update={"name": name}))
    admin, path = console_as("admin"), f"/runs/{run.pk}"
    assert '>2048</td><td>512<input type="hidden" name="memory_mb" value="512">' in admin.get(path).text

    before = {"limits": {"cpus": 4}}
    Repository.objects.update(project=before, sub_projects=[{"name": "web", "folder": "web", **before}])
    page = admin.post(f"{path}/apply-limits", {"project": name, "memory_mb": 512, "seconds": 60}, follow=True)
    repository.refresh_from_db()
    limits = {"": repository.project["limits"], "web": repository.sub_projects[0]["limits"]}
    assert limits.pop(name) == {"cpus": 4, "memory_mb": 512, "seconds": 60}
    assert list(limits.values()) == [{"cpus": 4}]
    assert "settings have changed since" in page.text


def test_a_sub_project_that_is_gone_gets_no_limits(console_as, repository, cast):
    run = make_check(repository, cast["owner"], WORKING.model_copy(update={"name": "gone"}))
    admin = console_as("admin")
    assert offered(admin.get(f"/runs/{run.pk}").text) == set()
    assert admin.post(f"/runs/{run.pk}/apply-limits", {"project": "gone", "seconds": 60}).status_code == 404


def test_an_admin_marks_withheld_files_and_earlier_marks_stay(console_as, keyed_repository, cast):
    Repository.objects.update(fixtures=[".env"])
    run = make_check(keyed_repository, cast["owner"], BROKEN, withheld=["keys/a.pem", "keys/gone.pem"])
    admin, path = console_as("admin"), f"/runs/{run.pk}/mark-fixtures"
    unticked = admin.post(path)
    assert unticked.status_code == 422 and "provider can too" in unticked.text
    assert '"keys/gone.pem" checked' in admin.post(path, {"path": ["keys/gone.pem"]}).text
    assert "now a test fixture" in admin.post(path, {"path": ["keys/a.pem"]}, follow=True).text
    assert Repository.objects.get(pk=keyed_repository.pk).fixtures == [".env", "keys/a.pem"]


@pytest.mark.parametrize(("name", "status"), [("viewer", 403), ("approver", 403), ("outsider", 404)])
def test_only_an_admin_acts_on_a_report(console_as, repository, cast, name, status):
    run = make_check(repository, cast["owner"], BROKEN, withheld=[".env"])
    for action in ("apply-limits", "mark-fixtures"):
        response = console_as(name).post(f"/runs/{run.pk}/{action}", {"seconds": 60, "path": ".env"})
        assert response.status_code == status
    assert not AuditEntry.objects.exclude(action="access.refused").exists()


def test_the_repository_shows_its_latest_check_and_lists_show_a_check(console_as, repository, cast):
    def latest():
        return (
            viewer.get(f"/repos/{repository.pk}").text.partition('id="setup"')[2].partition("</section>")[0]
        )

    viewer = console_as("viewer")
    assert "Not checked yet" in latest()
    make_check(repository, cast["owner"], WORKING)
    assert ">works<" in latest()
    make_check(repository, cast["owner"], BROKEN, reason="Add the key.")
    assert ">needs work<" in latest() and "Add the key." in latest() and "changed since" not in latest()
    make_check(repository, cast["owner"], state=State.FAILED, reason="No such branch.")
    assert ">Failed<" in latest() and "No such branch." in latest()

    inbox = viewer.get("/").text
    assert (inbox.count(">check<"), inbox.count(">needs work<"), "$0" in inbox) == (3, 1, False)


def test_a_check_is_not_the_first_run(console_as, repository, cast, live_worker):
    make_check(repository, cast["owner"], WORKING)
    assert 'class="first-use"' in console_as("owner").get("/").text
