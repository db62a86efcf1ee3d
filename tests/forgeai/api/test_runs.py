import pytest

from runs.budgets.models import Budget
from runs.core.events import add_event
from runs.core.models import Event, Run
from tests.support.runs import make_reviewable_run, make_run


def test_a_new_run_has_the_promised_shape(api_as, repository, live_worker):
    optional = dict.fromkeys(("base", "model", "plan_approval", "max_cost_usd"))
    response = api_as("owner").send("/runs", {"repo_id": repository.pk, "task": "Fix add", **optional})
    expected = {
        **dict.fromkeys(("revision", "commit", "branch", "verdict", "pull_request_url")),
        "state": "queued",
        "reason": "",
        "flags": [],
        "cost_usd": 0,
        "max_cost_usd": 3,
        "id": Run.objects.get().pk,
        "owner": "owner",
        "model": live_worker.model,
        "scripted": False,
    }
    assert response.status_code == 201
    assert {name: response.json()[name] for name in expected} == expected


def test_options_reach_the_run(api_as, repository):
    options = {"base": "next", "model": "openai:small", "plan_approval": True, "max_cost_usd": 0.1}
    run = api_as("owner").send("/runs", {"repo_id": repository.pk, "task": "x", **options}).json()
    assert {name: run[name] for name in options} == options


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"task": " "}, "task"),
        ({"task": "a\0"}, "task"),
        ({"task": "\ud800"}, "task"),
        ({"task": "x" * 50_001}, "50,000"),
        ({"task": None}, "task"),
        ({"repo_id": True}, "repo_id"),
        ({"base": "--force"}, "branch"),
        ({"max_cost_usd": -1}, "max_cost_usd"),
        ({"max_cost_usd": float("nan")}, "max_cost_usd"),
        ({"max_cost": 1}, "max_cost"),
    ],
)
def test_bad_input_is_422_and_names_the_field(api_as, repository, change, named):
    response = api_as("owner").send("/runs", {"repo_id": repository.pk, "task": "x", **change})
    assert response.status_code == 422 and named in response.json()["detail"]
    assert not Run.objects.exists()


@pytest.mark.parametrize("body", [None, [], "text"])
def test_a_body_must_be_an_object(api_as, body):
    response = api_as("owner").send("/runs", body)
    assert response.status_code == 422 and "JSON object" in response.json()["detail"]


def test_a_viewer_starts_nothing(api_as, repository):
    viewer = api_as("viewer")
    assert viewer.send("/runs", {"repo_id": repository.pk, "task": "x"}).status_code == 403
    assert viewer.send("/sample-run").status_code == 403


def test_the_sample_run_says_that_it_is_scripted(api_as, local_source):
    response = api_as("owner").send("/sample-run")
    assert (response.status_code, response.json()["scripted"]) == (201, True)


@pytest.mark.postgresql
def test_a_revision_shows_in_the_run_with_its_exact_patch(api_as, repository, cast):
    flag, patch = {"kind": "tests_weakened", "detail": "test_add is gone"}, b"+caf\xe9\r\n+\0"
    run = make_reviewable_run(repository, cast["owner"], "passing", [flag], diff=patch)
    Budget.objects.update(cost_usd=None)
    viewer = api_as("viewer")
    answer = viewer.read(f"/runs/{run.pk}").json()
    assert (answer["revision"], answer["commit"], answer["verdict"]) == (1, run.revision.commit, "passing")
    assert (answer["flags"], answer["cost_usd"], answer["needs_override"]) == ([flag], None, True)
    diff = viewer.read(f"/runs/{run.pk}/diff")
    assert diff.content == patch and diff["Content-Type"].startswith("text/plain")
    assert viewer.read(f"/runs/{run.pk}/evidence").json() == run.revision.evidence


@pytest.mark.parametrize("part", ["diff", "evidence"])
def test_before_a_revision_its_parts_are_409(api_as, repository, cast, part):
    run = make_run(repository, cast["owner"])
    assert api_as("owner").read(f"/runs/{run.pk}/{part}").status_code == 409


def test_events_come_oldest_first_by_cursor_or_after(api_as, reviewable):
    Event.objects.bulk_create(Event(run=reviewable, number=n, kind="note") for n in range(2, 502))
    add_event(reviewable, Event.Kind.NOTE, "the last")
    viewer, route = api_as("viewer"), f"/runs/{reviewable.pk}/events"
    first = viewer.read(route).json()
    second = viewer.read(f"{route}?cursor={first['next']}").json()
    assert [event["number"] for event in first["items"] + second["items"]] == list(range(1, 503))
    assert [event["text"] for event in viewer.read(f"{route}?after=501").json()["items"]] == ["the last"]


def test_an_approval_names_the_current_revision_and_counts_once(api_as, reviewable):
    approver, route, commit = api_as("approver"), f"/runs/{reviewable.pk}/approve", reviewable.revision.commit
    assert api_as("owner").send(route, {"commit": commit}).status_code == 403
    assert approver.send(route, {}).status_code == 422
    assert approver.send(route, {"commit": "0" * 40}).status_code == 409
    assert approver.send(route, {"commit": commit, "revision": 2}).status_code == 409
    assert approver.send(route, {"commit": commit, "revision": None}).json()["state"] == "publishing"
    assert approver.send(route, {"commit": commit}).status_code == 409


def test_a_failing_change_needs_a_reason(api_as, repository, cast):
    run = make_reviewable_run(repository, cast["owner"], "failing")
    approver, route, body = api_as("approver"), f"/runs/{run.pk}/approve", {"commit": run.revision.commit}
    assert approver.send(route, body).status_code == 422
    assert approver.send(route, {**body, "override_reason": "A known flake"}).status_code == 200


@pytest.mark.parametrize("body", [None, {}, {"comment": None}, {"comment": "Because"}])
@pytest.mark.parametrize(
    ("decision", "before", "after"),
    [
        ("approve-plan", "awaiting_plan_approval", "coding"),
        ("request-changes", "awaiting_plan_approval", "planning"),
        ("reject", "awaiting_plan_approval", "rejected"),
        ("cancel", "coding", "cancelled"),
        ("resume", "paused", "verifying"),
    ],
)
def test_a_comment_is_optional(api_as, repository, cast, decision, before, after, body):
    run = make_run(repository, cast["owner"], before, left_state="verifying" if before == "paused" else "")
    assert api_as("approver").send(f"/runs/{run.pk}/{decision}", body).json()["state"] == after
    assert run.events.get(kind="decision").data["comment"] == ((body or {}).get("comment") or "")


def test_resume_raises_the_budget(api_as, repository, cast):
    run = make_run(repository, cast["owner"], "paused", left_state="coding")
    Budget.objects.update(reached="cost")
    owner, route = api_as("owner"), f"/runs/{run.pk}/resume"
    assert owner.send(route).status_code == 422
    assert owner.send(route, {"max_cost_usd": 5}).json()["max_cost_usd"] == 5


def test_the_audit_is_for_admins_and_newest_first(api_as, reviewable):
    admin = api_as("admin")
    assert api_as("approver").read("/audit").status_code == 403
    admin.send(f"/runs/{reviewable.pk}/reject")
    newest = admin.read("/audit").json()["items"][0]
    expected = {"actor": "admin", "action": "run.rejected", "via": "api", "address": "127.0.0.1"}
    assert expected.items() <= newest.items() and newest["at"] and newest["target"] == str(reviewable)


def test_ids_may_come_as_digits_in_a_string(api_as, reviewable):
    approver, route = api_as("approver"), f"/runs/{reviewable.pk}/approve"
    started = approver.send("/runs", {"repo_id": str(reviewable.repository_id), "task": "x"})
    assert started.json()["repo_id"] == reviewable.repository_id
    statuses = [
        approver.send(route, {"commit": reviewable.revision.commit, "revision": revision}).status_code
        for revision in (True, "true", "", "1.0", "²", "9" * 5000, "2", "1")
    ]
    assert statuses == [422] * 6 + [409, 200]
