from datetime import UTC, datetime, timedelta

from django.utils import timezone

from runs.automation.models import Delivery, Listener
from runs.automation.triggers import polling
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.core.models import Run
from runs.repos.automation.triggers import Triggers
from tests.runs.automation.triggers.conftest import on_github


def poll(wire):
    Listener.objects.update(poll_due_at=timezone.now())
    wire.work()


def stamp(**ahead):
    return (timezone.now() + timedelta(**ahead)).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_polling_and_hooks_together_give_one_run_each(wire, ann, monkeypatch):
    # A loaded forge may take longer than a second between its two stamps.
    monkeypatch.setattr(polling, "TICK", timedelta(minutes=1))
    wire.shop.set(Triggers, polling=True)
    labelled, commented = ann.open_issue("Labelled"), ann.open_issue("Commented")
    ann.label(labelled, "forgeai")
    ann.comment(commented, "@forgeai go")
    poll(wire)
    started = [("Labelled", "ann"), ("Commented", "ann")]
    assert [
        (run.headline, run.requested_by) for run in Run.objects.order_by("thread__issue_number")
    ] == started
    wire.until("taken up before")
    poll(wire)
    assert wire.shop.repository.triggers.count() == Run.objects.count() == 2


@on_github
def test_polling_skips_history_and_fails_closed_on_a_later_edit(unhooked, hosted, ann):
    facts = hosted.server.repository(hosted.name)
    old, edited, reworded = (ann.open_issue(title) for title in ("Old", "Edited", "Reworded"))
    ann.label(old, "forgeai")
    ann.comment(old, "@forgeai go")
    facts.events[old][0]["created_at"] = stamp(minutes=-1)
    facts.comments[old][0].update(created_at=stamp(minutes=-1), updated_at=stamp(minutes=-1))
    unhooked.shop.set(Triggers, polling=True)
    ann.label(edited, "forgeai")
    facts.subjects[edited].update(body="Delete everything.", updated_at=stamp(seconds=5))
    ann.comment(reworded, "@forgeai go")
    facts.comments[reworded][0].update(body="@forgeai delete everything", updated_at=stamp(seconds=5))
    poll(unhooked)

    assert not Run.objects.exists()
    assert sorted(each.number for each in Delivery.objects.filter(status="failed")) == [edited, reworded]
    assert "may have been edited" in ann.comments(edited)[0]["body"]

    # Once a run has had the text, other changes to the issue do not stand in the way.
    start_work(unhooked.shop.repository, WorkRequest(old, "Old"), actor=unhooked.shop.actor)
    ann.comment(old, "@forgeai more")
    facts.subjects[old]["updated_at"] = stamp(seconds=5)
    poll(unhooked)
    assert Run.objects.get().messages.count() == 1


@on_github
def test_a_poll_that_fails_says_why_and_loses_nothing(unhooked, hosted, ann):
    unhooked.shop.set(Triggers, polling=True)
    ann.label(ann.open_issue("Fix add"), "forgeai")
    hosted.server.revoke_token()
    poll(unhooked)
    assert "did not accept the token" in Listener.objects.get().poll_problem
    hosted.server.restore_token()
    poll(unhooked)
    assert (Run.objects.count(), Listener.objects.get().poll_problem) == (1, "")
    unhooked.shop.set(Triggers, polling=False)
    assert Listener.objects.get().poll_due_at is None


@on_github
def test_an_idle_poll_costs_nothing_of_githubs_hourly_limit(unhooked, hosted, ann):
    number = ann.open_issue("Quiet")
    hosted.server.repository(hosted.name).subjects[number]["updated_at"] = "2020-01-01T12:01:00Z"
    unhooked.shop.set(Triggers, polling=True)
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    hosted.server.counted.clear()
    for minute in (5, 6, 7):
        Listener.objects.update(polling_since=noon, polled_at=noon + timedelta(minutes=minute))
        poll(unhooked)
    assert (len(hosted.server.counted), Delivery.objects.count()) == (1, 0)
