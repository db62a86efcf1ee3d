import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from policy import OutageError, UserError
from runs.automation import handlers
from runs.automation.events import ForgeEvent
from runs.automation.models import Delivery, Listener
from runs.automation.triggers import handling, listening
from runs.automation.triggers.deliveries import store
from runs.core.models import Thread
from runs.forges.marker import marked
from runs.repos.automation.triggers import Triggers
from tests.runs.automation.triggers.conftest import on_github
from tests.support.runs import make_connected_repository, make_reviewable_run
from tests.support.waiting import wait_until


def arrive(repository, name, number=0, **facts):
    event = ForgeEvent(**{"kind": "changed", "number": number, "title": name, **facts})
    store(repository, name, name, event, by_poll=False)


@on_github
def test_each_loop_guard_holds_alone_and_observers_hear_all(unhooked, hosted, ann, monkeypatch):
    observed, started, shop = [], [], unhooked.shop
    monkeypatch.setattr(handlers, "OBSERVERS", [lambda _, event: observed.append(event.title)])
    monkeypatch.setattr(handlers, "STARTERS", [lambda _, event: started.append(event.title)])
    repository = shop.set(Triggers, bots=["Triage[bot]"])
    hosted.server.repository(hosted.name).protected_branches.add("release")
    pull = ann.open_pull("release", {"a.txt": "a"})
    ours = make_reviewable_run(repository, shop.person, message="Fix\n\nForgeAI-Run: 1\n").revision
    push = {"is_push": True, "branch": "topic", "commit": "c" * 40}
    guarded = {
        "marker": {"kind": "commented", "comment": "> " + marked("Done.") + "\n@forgeai"},
        "marked issue": {"kind": "opened", "body": marked("Part one")},
        "ourselves": {"sender": "ForgeAI-bot"},
        "bot": {"sender": "other[bot]"},
        "default branch": push | {"branch": "main"},
        "listed branch": push | {"branch": "master"},
        "protected branch": {"kind": "commented", "number": pull, "is_pull": True},
        "trailer": push | {"commit_message": ours.message},
        "our commit": push | {"commit": ours.commit},
    }
    let_through = {
        "label on our issue": {"kind": "labelled", "body": marked("Part one")},
        "listed bot": {"sender": "triage[bot]"},
        "person's push": push | {"commit_message": "Fix"},
        "check of our commit": {"kind": "checked", "commit": ours.commit, "sender": "forgeai-bot"},
    }
    for name, facts in (guarded | let_through).items():
        arrive(repository, name, **{"sender": "ann"} | facts)
    unhooked.work()
    shop.set(Triggers, enabled=False)
    arrive(repository, "off", sender="ann")
    assert unhooked.settle() == "Triggers are off."
    assert started == [*let_through]
    assert observed == [*guarded, *let_through, "off"]


def test_an_outage_holds_up_its_own_thread_alone(db, monkeypatch):
    repository, heard, troubles = make_connected_repository(), [], {"a": OutageError("Away.")}

    def observe(_, event):
        if event.title in troubles:
            raise troubles[event.title]
        heard.append(event.title)

    def handle(*, later):
        if later:
            Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
        handling.handle_waiting(repository.pk, lambda: True)

    monkeypatch.setattr(handlers, "OBSERVERS", [observe])
    Thread.objects.create(repository=repository, issue_number=1, pull_number=2)
    for name, number in (("a", 1), ("b", 2), ("c", 3)):
        arrive(repository, name, number)
    handle(later=False)
    assert not listening.with_work()
    troubles.clear()
    handle(later=False)
    assert heard == ["c"]
    handle(later=True)
    assert heard == ["c", "a", "b"]

    troubles |= {"refused": UserError("No."), "fault": KeyError("x")}
    monkeypatch.setattr(handling, "MOST_ATTEMPTS", 1)
    for name in ("refused", "fault", "d"):
        arrive(repository, name, 1)
    handle(later=True), handle(later=True)
    assert heard[-1] == "d"
    failed = Delivery.objects.filter(status="failed").order_by("pk")
    assert [each.outcome[:8] for each in failed] == ["No.", "Given up"]


@pytest.mark.postgresql
def test_a_stuck_repository_holds_up_no_other_and_a_dead_workers_events_are_taken_over(
    transactional_db, monkeypatch
):
    stuck, other, orphan = (make_connected_repository(f"acme/{name}") for name in "abc")
    release, heard = threading.Event(), []

    def observe(repository, event):
        heard.append(event.title)
        if repository == stuck:
            release.wait(60)

    def handled(name):
        listening.listen()
        return Delivery.objects.filter(name=name, due_at=None).exists()

    monkeypatch.setattr(handlers, "OBSERVERS", [observe])
    for repository, name in ((stuck, "stuck"), (other, "other"), (orphan, "orphan")):
        arrive(repository, name)
    assert listening.claim(orphan.pk)
    assert not listening.claim(orphan.pk)
    try:
        wait_until(lambda: handled("other"), "the other repository")
        assert not handled("orphan")
        Listener.objects.filter(pk=orphan.pk).update(lease_expires_at=timezone.now() - timedelta(seconds=1))
        wait_until(lambda: handled("orphan"), "the takeover")
        assert not handled("stuck")
    finally:
        release.set()
        for thread in listening.serving.values():
            thread.join()
    assert sorted(heard) == ["orphan", "other", "stuck"]
