from dataclasses import replace

import pytest

from policy import OutageError, UserError
from runs.automation.pulls.actions import act_on_pull, ask_for_follow_up
from runs.automation.pulls.deeds import Deed
from runs.core.errors import ConflictError, ForbiddenError
from runs.forges.merging import merger_for
from runs.repos.automation.pulls import PullRules
from tests.forgeai.conftest import TokenClient
from tests.runs.automation.pulls.conftest import on_github
from tests.support.waiting import wait_until

ALL = {"allow_ready": True, "allow_merge": True, "allow_branch_deletion": True, "follow_checks": False}


def once_possible(deed):
    """Gitea refuses while it still looks for conflicts."""

    def is_done():
        try:
            deed()
        except OutageError:
            return False
        return True

    wait_until(is_done, "the forge to answer")


def test_an_approver_marks_ready_merges_and_deletes_the_branch(opened, hosted):
    shop, ann, seen = opened.shop, opened.ann, opened.head
    shop.set(PullRules, **ALL)
    actor = opened.user("amy", "approver").as_actor()

    def do(deed, commit):
        return act_on_pull(opened.first.pk, deed, commit=commit, method="squash", actor=actor)

    def refused(deed, commit, why):
        with pytest.raises(ConflictError, match=why):
            do(deed, commit)

    refused(Deed.MERGE, seen, "still a draft")
    assert not do(Deed.READY, seen).pull_is_draft
    assert (ann.pull(1)["draft"], ann.pull(1)["title"]) == (False, "Make add add")
    refused(Deed.DELETE_BRANCH, seen, "is open")
    refused(Deed.MERGE, seen, "No check has reported")
    ann.report_check(seen, "tests", "success")
    opened.look()
    for state, why in (("failure", "has failed"), ("pending", "still running")):
        ann.report_check(seen, "lint", state)
        refused(Deed.MERGE, seen, why)

    head = opened.push({"units.py": "METRE = 1.0\n"})
    ann.report_check(head, "tests", "success")
    refused(Deed.MERGE, seen, f"is now {head[:12]}")
    with pytest.raises(UserError, match="refused to merge"):
        once_possible(lambda: merger_for(hosted.adapter()).merge(1, seen, "merge"))
    once_possible(lambda: do(Deed.MERGE, head))
    assert do(Deed.MERGE, head).pull_state == "merged"
    assert ann.pull(1)["merged"]

    for _ in range(2):
        assert do(Deed.DELETE_BRANCH, head).branch_is_deleted
    assert opened.branch not in shop.refs()
    for action in ("pull.marked_ready", "pull.merged", "branch.deleted"):
        assert [entry.detail["asked_by"] for entry in shop.audited(action)] == ["amy"]


@on_github
def test_who_and_what_is_refused(opened, hosted):
    shop, ann, head = opened.shop, opened.ann, opened.head
    forge = hosted.server.repository(hosted.name)

    def refused(deed, why, kind=ConflictError, actor=shop.actor):
        with pytest.raises(kind, match=why):
            act_on_pull(opened.first.pk, deed, commit=head, actor=actor)

    for deed in Deed:
        refused(deed, "switched off", ForbiddenError)
    shop.set(PullRules, **ALL)
    refused(Deed.READY, "may approve", ForbiddenError, replace(shop.actor, barred_from_deciding=True))
    forge.can_push = False
    refused(Deed.READY, "left #1 a draft")
    forge.can_push, forge.shows_check_runs, forge.subjects[1]["draft"] = True, False, False
    forge.subjects[1]["mergeable_state"] = "unstable"
    ann.report_check(head, "tests", "success")
    refused(Deed.MERGE, "may not read check runs")
    forge.subjects[1]["base"]["ref"] = "release"
    refused(Deed.MERGE, "now goes into release, but was approved for main")
    forge.subjects[1]["base"]["ref"] = "main"

    ann.edit_issue(1, state="closed")
    refused(Deed.MERGE, "is closed")
    forge.protected_branches.add(opened.branch)
    refused(Deed.DELETE_BRANCH, "is protected")
    forge.protected_branches.clear()
    stacked = ann.open_pull("more", {"more.py": ""}, base=opened.branch)
    refused(Deed.DELETE_BRANCH, f"#{stacked} needs")
    ann.edit_issue(stacked, state="closed")
    ann.push(opened.branch, {"later.py": ""}, parent=opened.branch)
    refused(Deed.DELETE_BRANCH, "has commits that the pull request lacks")
    with pytest.raises(ConflictError, match="is not open"):
        ask_for_follow_up(opened.first.pk, "More", actor=shop.actor)


@on_github
def test_the_console_and_the_api_show_it_and_act_on_it(opened, client):
    shop, head, page = opened.shop, opened.head, f"/runs/{opened.first.pk}"
    api = TokenClient(shop.person)
    client.force_login(shop.person, backend="django.contrib.auth.backends.ModelBackend")
    assert api.read(f"{page}/pull").json()["checks_state"] == "none"
    assert "None reported" in (shown := client.get(page).text)
    assert "Mark ready" not in shown

    shop.set(PullRules, **ALL)
    check = {"context": "<b>ci</b>", "state": "success", "target_url": "https://ci.invalid/1"}
    opened.ann.api("POST", f"/statuses/{head}", **check)
    assert client.post(f"{page}/pull/ready", {"commit": head}).status_code == 302
    panel = client.get(f"{page}/pull")
    assert 'href="https://ci.invalid/1" rel="noreferrer nofollow">&lt;b&gt;ci' in panel.text
    assert client.get(f"{page}/pull?shown={panel.context['pull'].mark}").status_code == 204

    run = opened.work_on(ask_for_follow_up(opened.first.pk, "Add notes", actor=shop.actor))
    review = client.get(f"/runs/{run.pk}").text
    assert "Comment on the pull request" in review
    assert "New branch" not in review

    assert api.send(f"{page}/pull/merge", {"commit": "0" * 40}).status_code == 409
    merged = api.send(f"{page}/pull/merge", {"commit": head, "method": "squash"}).json()
    assert (merged["state"], merged["checks_state"], merged["commit"]) == ("merged", "passed", head)
    assert "this run can push nothing" in client.get(f"/runs/{run.pk}").text
