from runs.automation.events import EventKind, ForgeEvent
from runs.automation.holds import override_holds
from runs.automation.models import Trigger, Watch
from runs.automation.threads import thread_for
from runs.automation.triggers.handling import outcome_of
from runs.automation.waits.dependencies import ELSEWHERE, MERGED_BUT_OPEN, MISSING
from runs.automation.waits.watching import watch_waits
from runs.repos.automation.coordination import Coordination
from tests.runs.automation.waits.conftest import fresh, on_github, told, waits


def test_an_issue_waits_at_no_cost_and_then_starts_on_the_fresh_base(desk):
    first, second = desk.ann.open_issue("Parser"), desk.ann.open_issue("Lexer")
    run = desk.start(f"Depends on: #{first}, #{second}")
    number = run.thread.issue_number
    assert (run.state, waits(run), desk.shop.model.requests) == ("blocked", {first: "", second: ""}, [])
    assert f"#{first} to be closed.\n- It waits for #{second} to" in desk.status(number)
    assert desk.ann.labels(number) == ["blocked"]

    desk.ann.edit_issue(first, state="closed")
    desk.poll()
    assert (fresh(run).state, waits(run)) == ("blocked", {second: ""})
    assert f"#{first}" not in desk.status(number)

    desk.ann.push("main", {"lexer.py": "TOKENS = []\n"})
    desk.ann.edit_issue(second, state="closed")
    watch_waits()
    assert fresh(run).state == "blocked"
    outcome_of(desk.shop.repository, ForgeEvent(kind=EventKind.CHANGED, number=second))
    watch_waits()
    run = desk.work(run)
    assert (run.state, run.base_commit) == ("awaiting_publish_approval", desk.shop.refs()["main"])
    assert f"#{second} was closed." in told(run)
    assert "has a change ready" in desk.status(number)
    assert (desk.ann.labels(number), Watch.objects.get().due_at) == ([], None)


@on_github
def test_cycles_are_reported_once_even_through_issues_with_no_run(desk):
    desk.ann.open_issue("One", "Depends on #2")
    desk.ann.open_issue("Two", "Depends on #3")
    ring, itself, behind = (
        desk.start("Depends on #1"),
        desk.start("Depends on #4"),
        desk.start("Depends on #2"),
    )
    desk.poll()
    assert told(ring).count("cycle: #1 → #2 → #3 → #1.") == 1
    assert "cycle: #1 → #2 → #3 → #1." in desk.status(3)
    assert "cycle: #4 → #4." in waits(itself)[4]
    assert "cycle: #1 → #2 → #3 → #1." in waits(behind)[2]

    desk.ann.edit_issue(2, body="")
    desk.poll()
    assert waits(ring) == {1: ""}
    assert "cycle" not in desk.status(3)


@on_github
def test_what_cannot_be_seen_to_be_closed_holds_until_the_line_goes_or_an_approver_overrides(desk):
    merged = thread_for(desk.shop.repository, desk.ann.open_issue("Parser"), is_pull=False, title="Parser")
    merged.pull_state = "merged"
    merged.save()
    edited, overridden = (desk.start("Depends on #1, #99, acme/secret#1") for _ in range(2))
    assert waits(edited) == {0: ELSEWHERE, 1: MERGED_BUT_OPEN, 99: MISSING}
    assert not [request for request in desk.server.requests if "acme/secret" in request.path]

    desk.ann.edit_issue(2, body="No more.")
    override_holds(overridden.pk, numbers=[0, 99], actor=desk.shop.actor)
    desk.poll()
    assert (fresh(edited).state, waits(overridden)) == ("queued", {1: MERGED_BUT_OPEN})
    override_holds(overridden.pk, actor=desk.shop.actor)
    assert desk.work(overridden).state == "awaiting_publish_approval"


@on_github
def test_closing_the_held_issue_cancels_its_run_and_the_switch_frees_the_rest(desk):
    closed, freed = desk.start("Depends on #99"), desk.queue(desk.ann.open_issue("Fix add"))
    asked = desk.ann.comment(2, "@forgeai do it, but it depends on #98")
    Trigger.objects.create(repository_id=1, identity="comment", number=2, comment_id=asked, run=freed)
    assert waits(desk.work(freed)) == {98: MISSING}

    desk.ann.edit_issue(1, state="closed")
    desk.server.revoke_token()
    desk.poll()
    assert (fresh(closed).state, fresh(freed).state) == ("blocked", "blocked")
    assert "did not accept the token" in Watch.objects.get().problem
    desk.server.restore_token()
    desk.poll()
    assert (fresh(closed).state, fresh(freed).state) == ("cancelled", "blocked")

    desk.shop.set(Coordination, dependencies=False)
    watch_waits()
    assert fresh(freed).state == "queued"


@on_github
def test_the_console_and_the_api_show_what_waits_for_what(desk, client):
    ahead = desk.queue(desk.ann.open_issue("<b>Parser</b>"))
    run = desk.start("Depends on #1")
    client.force_login(desk.shop.person)
    page = client.get("/repos/1/waits").text
    assert "&lt;b&gt;Parser" in page
    assert f"run {ahead.pk}: queued" in page
    assert all("/repos/1/waits" in client.get(path).text for path in ("/repos/1", f"/runs/{run.pk}"))
    hold = {"kind": "dependency", "number": 1, "detail": "<b>Parser</b>", "remark": "", "run_id": ahead.pk}
    assert client.get("/api/v1/repos/1/waits").json()["items"] == [
        {"run_id": run.pk, "issue": 2, "waits_for": [hold | {"url": f"{desk.shop.hosted.url}/issues/1"}]}
    ]
