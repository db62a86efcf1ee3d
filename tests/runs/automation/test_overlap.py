"""The overlap queue, and the rebase of follow-ups."""

from types import SimpleNamespace

import pytest
from django.utils import timezone

from policy import OutageError, Redactor
from runs.automation.models import OpenPull
from runs.automation.overlap.files import our_pulls_in_the_way, telling
from runs.automation.overlap.open_pulls import read_open_pulls
from runs.automation.overlap.releasing import release_overlaps
from runs.automation.pulls.watching import watch_pulls
from runs.automation.threads import start_in_thread
from runs.core import actions
from runs.core.errors import ConflictError
from runs.core.models import Run, Thread
from runs.forges.pulls import Pulls
from runs.forges.records import PullFile
from runs.repos.automation.coordination import Coordination
from tests.runs.automation.conftest import FILES
from tests.support.calculator import BREAK_DOUBLE, CODE, FINISH, FIX, script
from tests.support.runs import make_connected_repository, make_user

on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def start(shop, edit=FIX):
    return shop.start_untested(script([edit, FINISH]), files=FILES)


def look_again(shop):
    Thread.objects.update(pull_due_at=timezone.now())
    watch_pulls()
    release_overlaps()
    return shop.reload()


def test_lock_files_and_changelogs_do_not_count():
    common = ["uv.lock", "web/package-lock.json", "go.sum", "CHANGELOG.md", "docs/changes.rst", "NEWS"]
    own = {"history.py", "src/changelog.ts", "lock.py", "package.json"}
    assert telling([*common, *own]) == own


@on_github
def test_a_change_waits_for_our_pull_request_and_is_rebased_after_the_merge(forge_shop, hosted, client):
    start(forge_shop)
    forge_shop.publish()
    run = start(forge_shop, BREAK_DOUBLE)
    assert (run.state, run.lease, look_again(forge_shop).state) == ("blocked", "", "blocked")
    with pytest.raises(ConflictError):
        actions.resume(run.pk, actor=forge_shop.actor)
    client.force_login(forge_shop.person)
    [waited_for] = client.get(f"/api/v1/runs/{run.pk}/holds").json()["items"]
    assert (waited_for["number"], waited_for["detail"]) == (1, "calc.py")

    # As if the stale gate had had its turn.
    Run.objects.filter(pk=run.pk).update(rebasing={"revision_id": 0, "is_spent": True})
    hosted.person().merge(1)
    assert look_again(forge_shop).state == "verifying"
    assert forge_shop.work().revision.parent == forge_shop.refs()["main"]


@on_github
def test_of_two_approved_changes_the_second_waits_until_an_approver_overrides(forge_shop, hosted, client):
    first, second = start(forge_shop), start(forge_shop, BREAK_DOUBLE)
    for forge_shop.run in (first, second):
        forge_shop.approve()
    assert (forge_shop.work().state, bool(forge_shop.run.resume_at)) == ("paused", True)
    forge_shop.work_on_all()
    forge_shop.run = actions.resume(second.pk, actor=forge_shop.actor)
    assert forge_shop.work().state == "blocked"
    assert second.revision.branch not in forge_shop.refs()

    owner, address = make_user("olga", "operator", forge_shop.repository), f"/runs/{second.pk}/override-wait"
    Run.objects.update(owner=owner)
    client.force_login(owner)
    assert client.post(address, {"number": 1}).status_code == 403
    client.force_login(forge_shop.person)
    assert "Pull request #1" in client.get(f"/runs/{second.pk}").text
    assert client.post(address, {"number": 7}).status_code == 409
    assert client.post(address, {"number": 1, "comment": "Other lines."}).status_code == 302
    [entry] = forge_shop.audited("run.wait_overridden")
    assert (entry.detail["comment"], entry.detail["waits"][0]["number"]) == ("Other lines.", 1)
    assert forge_shop.work().state == "completed"

    # Follow-ups of the two: only the younger ever waits, and not for what they share already.
    older, younger = (
        start_in_thread(each, "More", actor=forge_shop.actor) for each in Thread.objects.order_by("pk")
    )
    older.base = younger.base = "main"
    assert our_pulls_in_the_way(younger, {"calc.py"}) == {}
    for run, path in ((first, "a"), (second, "b")):
        run.revisions.update(evidence={"files": [{"path": path}]})
    assert [our_pulls_in_the_way(run, {"a", "b"}) for run in (older, younger)] == [{}, {1: {"a"}}]

    # What is out gets its pull request recorded, whatever has come to overlap it.
    second.holds.all().delete()
    second.revisions.update(evidence={"files": [{"path": "a"}]})
    Run.objects.filter(pk=second.pk).update(state="publishing", pull_request_url="", thread=None)
    assert forge_shop.work().state == "completed"


@on_github
def test_closing_the_pull_request_or_the_switch_ends_the_wait(forge_shop, hosted):
    start(forge_shop)
    forge_shop.publish()
    start(forge_shop, BREAK_DOUBLE)
    forge_shop.set(Coordination, overlap_queue=False)
    assert look_again(forge_shop).state == "verifying"
    forge_shop.set(Coordination, overlap_queue=True)
    assert forge_shop.work().state == "blocked"
    hosted.person().api("PATCH", "/pulls/1", state="closed")
    look_again(forge_shop)
    assert forge_shop.work().state == "awaiting_publish_approval"


def test_peoples_pull_requests_are_a_warning(forge_shop, hosted, client):
    forge_shop.connect()
    ann = hosted.person()
    ann.open_pull("hers", {"a": "a", "b": "b", "calc.py": f"{CODE}# Hers\n"}, title="<b>Tidy</b>")
    for name in ("one", "two"):
        ann.open_pull(name, {name: name}, title="Elsewhere")
    run = start(forge_shop)

    client.force_login(forge_shop.person)
    page = client.get(f"/runs/{run.pk}").text
    assert "#1 &lt;b&gt;Tidy&lt;/b&gt;" in page and "Elsewhere" not in page
    assert forge_shop.publish().state == "completed"


def test_files_are_read_once_for_a_head_with_both_names_of_a_renamed_one(db):
    repository, read = make_connected_repository(), []
    pulls = [SimpleNamespace(number=1, title="Move", author="ann", base="main", head_commit="a")]

    def files(number):
        read.append(number)
        return [PullFile("new.py", "old.py", "renamed", 0, 0)]

    def look():
        forge = SimpleNamespace(pulls=SimpleNamespace(listed=lambda: pulls, files=files))
        assert read_open_pulls(repository, forge, "main", Redactor([]))
        return list(OpenPull.objects.values_list("paths", flat=True))

    assert (look(), look(), read) == ([["new.py", "old.py"]], [["new.py", "old.py"]], [1])
    pulls.clear()
    assert look() == []


@on_github
def test_a_forge_that_cannot_list_pull_requests_fails_no_run(forge_shop, monkeypatch):
    def fail(self):
        raise OutageError("The forge is unwell.")

    monkeypatch.setattr(Pulls, "listed", fail)
    run = start(forge_shop)
    assert run.state == "awaiting_publish_approval"
    assert run.events.filter(kind="note", text__contains="The forge is unwell.").exists()


@on_github
def test_r7_any_move_of_a_follow_ups_branch_asks_again_and_its_base_is_left_alone(forge_shop, hosted):
    start(forge_shop)
    first, ann = forge_shop.publish(), hosted.person()
    branch = first.revision.branch
    forge_shop.set(Coordination, stale_gate=False)
    forge_shop.model.script = script([BREAK_DOUBLE, FINISH])
    forge_shop.run = start_in_thread(first.thread, "More", actor=forge_shop.actor)
    actions.edit_pull_request(
        forge_shop.run.pk,
        commit=forge_shop.work().revision.commit,
        title="Mine",
        body="Mine",
        actor=forge_shop.actor,
    )
    forge_shop.work()
    asked = len(forge_shop.model.requests)
    ann.push("main", {"later": "x"})
    ann.push(branch, {"test_hers.py": "def test_hers():\n    pass\n"}, parent=branch)

    run = forge_shop.publish()
    assert (run.state, run.revision.parent) == ("awaiting_publish_approval", forge_shop.refs()[branch])
    assert (run.trusted_commit, run.projects[0]["has_tests"]) == (first.base_commit, False)
    assert (run.revision.credited_to, run.revision.title) == (["admin"], "Mine")
    assert (len(forge_shop.model.requests), run.revision.approvals.count()) == (asked, 0)
    assert forge_shop.publish().revision.commit == forge_shop.refs()[branch]
