from dataclasses import replace

import pytest
from django.db import transaction

from policy import OutageError
from runs.automation.models import StatusReport, Trigger
from runs.automation.status import reporting
from runs.automation.status.reporting import report_status
from runs.automation.threads import start_in_thread, thread_for
from runs.core import actions
from runs.core.states import State
from runs.core.transitions import lock_run, move
from runs.forges.issues import Issues
from runs.repos.automation.triggers import Triggers
from tests.runs.automation.waits.conftest import fresh, on_github, told

PRIVATE = "The model said /srv/data/secret.py"


@transaction.atomic
def take_through(run, *states):
    for state in states:
        move(lock_run(run.pk), state, reason=PRIVATE)


def fail(run, *through):
    take_through(run, *through, State.FAILED)


def asked_for(desk, number):
    run, comment = desk.queue(number), desk.ann.comment(number, "@forgeai go")
    Trigger.objects.create(repository_id=1, identity=str(comment), number=number, comment_id=comment, run=run)
    return run, comment


def writes(desk):
    ours = (each for each in desk.server.requests if each.user == desk.server.login)
    return [each.path for each in ours if each.method != "GET" and "/issues/" in each.path]


@on_github
def test_one_comment_follows_a_run_to_its_pull_request(desk, settings, django_assert_num_queries):
    settings.FORGEAI = replace(settings.FORGEAI, public_url="https://console.example")
    run, comment = asked_for(desk, desk.ann.open_issue("Fix add"))
    assert f"at work on this.**\n\n[Run {run.pk} in ForgeAI](https://console.example/runs/" in desk.status(1)
    assert desk.ann.reactions(1, comment) == ["eyes"]

    desk.shop.run = desk.work(run)
    waiting = desk.status(1)
    assert "Verdict: `unverified`" in waiting
    assert not any(word in waiting for word in ("calc.py", "subtract", "a + b"))
    desk.shop.publish()
    assert "Pull request: #2" in desk.status(1)
    assert (desk.ann.reactions(1, comment), len(writes(desk))) == (["eyes", "hooray"], 5)
    with django_assert_num_queries(1):
        report_status()


def test_a_failure_is_labelled_and_explained_until_the_next_run(desk):
    desk.shop.set(Triggers, enabled=True)
    run, comment = asked_for(desk, desk.ann.open_issue("Fix add"))
    fail(run, State.PREPARING, State.PLANNING)
    status = desk.status(1)
    assert "An agent could not finish" in status
    assert "write `@forgeai` in a comment" in status
    assert not any(word in status for word in ("/srv", "model said"))
    assert desk.ann.labels(1) == ["blocked", "forgeai/failed:agent"]
    assert desk.ann.reactions(1, comment) == ["confused", "eyes"]

    desk.queue(1)
    assert "at work" in desk.status(1)
    assert desk.ann.labels(1) == []


@on_github
def test_a_persons_blocked_label_is_left(desk):
    before, anew = desk.ann.open_issue("Before"), desk.ann.open_issue("Anew")
    desk.ann.label(before, "blocked")
    fail(desk.queue(before)), fail(desk.queue(anew))
    report_status()
    desk.ann.api("DELETE", f"/issues/{anew}/labels/blocked")
    desk.ann.label(anew, "blocked")
    desk.queue(before), desk.queue(anew)
    report_status()
    assert (desk.ann.labels(before), desk.ann.labels(anew)) == (["blocked"], ["blocked"])


@on_github
@pytest.mark.parametrize("fault", [OutageError("away"), RuntimeError("killed")])
def test_a_write_whose_answer_is_lost_is_neither_doubled_nor_left_stale(desk, monkeypatch, fault):
    run, put_comment = desk.queue(desk.ann.open_issue("Fix add")), Issues.put_comment
    report_status()

    def lose_answer(*arguments, **options):
        put_comment(*arguments, **options)
        raise fault

    take_through(run, State.PAUSED)
    with monkeypatch.context() as cut:
        cut.setattr(Issues, "put_comment", lose_answer)
        report_status()
    take_through(run, State.QUEUED)
    asked = len(desk.server.requests)
    report_status()
    assert len(desk.server.requests) == asked
    assert "at work" in desk.status(1)


@on_github
def test_of_two_workers_only_one_reports(desk):
    desk.queue(desk.ann.open_issue("Fix add"))
    first, second = reporting.due().get(), reporting.due().get()
    reporting.store(first)
    with pytest.raises(reporting.ClaimLostError):
        reporting.attempt(second)
    assert writes(desk) == []


@on_github
def test_a_refusal_is_told_on_the_run_once_and_stops_nothing(desk):
    run = desk.queue(desk.ann.open_issue("Fix add"))
    desk.server.revoke_token()
    for _ in range(2):
        StatusReport.objects.update(claimed_until=run.created_at)
        report_status()
    assert (told(run).count("The status could not be shown on issue #1"), fresh(run).state) == (1, "queued")
    desk.server.restore_token()
    assert "at work" in desk.status(1)


@on_github
def test_writes_to_github_are_paced(desk, monkeypatch):
    monkeypatch.setattr(reporting, "MOST_WRITES_A_MINUTE", 2)
    for _ in range(3):
        desk.queue(desk.ann.open_issue("Fix add"))
    report_status()
    assert len(writes(desk)) == 2
    StatusReport.objects.update(writes=[])
    assert "at work" in desk.status(3)


@on_github
def test_a_console_runs_pull_request_and_a_repository_that_says_no_get_no_status(desk):
    own = thread_for(desk.shop.repository, desk.ann.open_issue("Our pull request"), is_pull=True, title="")
    own.branch = "forgeai/fix"
    own.save()
    actions.cancel(
        start_in_thread(own, "More", requested_by="ann", actor=desk.shop.actor).pk, actor=desk.shop.actor
    )
    report_status()
    desk.shop.set(Triggers, status=False)
    fail(desk.queue(desk.ann.open_issue("Fix add")))
    report_status()
    assert (writes(desk), reporting.due().count()) == ([], 0)
