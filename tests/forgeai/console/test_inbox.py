import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from runs.core.models import SAMPLE_MODEL, Run, Worker
from tests.support.runs import make_reviewable_run, make_run


def test_what_waits_comes_first_and_tabs_filter(console_as, reviewable, repository, cast):
    make_run(repository, cast["owner"], "coding", task="A newer one")
    viewer = console_as("viewer")
    page = viewer.get("/").text
    assert page.index("Fix add") < page.index("A newer one")
    running = viewer.get("/?tab=running").text
    assert "A newer one" in running and "Fix add" not in running
    assert viewer.get("/?tab=other").status_code == 422


@pytest.mark.parametrize(
    ("person", "theirs"),
    [
        ("owner", {"plan", "question", "paused"}),
        ("colleague", set()),
        ("viewer", set()),
        ("approver", {"Fix add"}),
        ("admin", {"Fix add", "paused"}),
    ],
)
def test_what_waits_for_me_is_what_only_i_or_my_role_can_move(console_as, reviewable, cast, person, theirs):
    waits = {"plan": "awaiting_plan_approval", "question": "awaiting_input", "paused": "paused"}
    for task, state in waits.items():
        make_run(reviewable.repository, cast["owner"], state, task=task)
    make_run(reviewable.repository, cast["owner"], "paused", task="outage", resume_at=timezone.now())
    response = console_as(person).get("/")
    assert {run.task for run in response.context["mine"].rows} == theirs
    assert {run.task for run in response.context["others"].rows} == {*waits, "outage", "Fix add"} - theirs
    assert (f"<title>({len(theirs)}) Inbox" if theirs else "<title>Inbox") in response.text


@pytest.mark.postgresql
def test_filters_in_the_url_narrow_the_list_and_never_widen_it(console_as, repository, cast):
    hidden = cast["outsider"].grants.get().repository
    first = make_run(repository, cast["owner"], "completed", task="Round 100% of Prices")
    second = make_run(repository, cast["colleague"], "failed", task="Sort prices")
    third = make_run(hidden, cast["owner"], "completed", task="Hidden prices")

    def found(person="viewer", **query):
        return console_as(person).get("/", query).context["page"].rows

    assert found(q="PRICES") == [second, first]
    assert (
        found(q="prices round") == found(q="%") == found(owner="owner") == found(q=f"#{first.pk}") == [first]
    )
    assert found(state="failed") == found(tab="stopped", q="prices") == [second]
    assert found(repo=hidden.pk) == found(q=f"#{third.pk}") == []
    assert found("admin", repo=hidden.pk) == [third]
    assert "?q=prices&amp;tab=stopped" in console_as("viewer").get("/?q=prices").text
    for bad in ({"state": "asleep"}, {"repo": "x"}, {"q": "\0"}, {"q": "a " * 13}):
        assert console_as("viewer").get("/", bad).status_code == 422


def test_paging_keeps_the_tab_and_costs_no_more_queries(console_as, reviewable, repository, cast):
    viewer = console_as("viewer")
    with CaptureQueriesContext(connection) as few:
        viewer.get("/?tab=waiting")
    count = len(few)
    runs = [make_reviewable_run(repository, cast["owner"]) for _ in range(50)]
    with CaptureQueriesContext(connection) as many:
        page = viewer.get("/?tab=waiting").text
    assert len(many) == count and f"?tab=waiting&amp;cursor={runs[0].pk}" in page
    assert f'href="/runs/{reviewable.pk}"' in viewer.get(f"/?tab=waiting&cursor={runs[0].pk}").text


def test_without_a_model_it_says_how_to_add_one(console_as, reviewable, live_worker):
    owner = console_as("owner")
    assert "sample run" not in owner.get("/").text
    Worker.objects.update(model="", providers=[])
    for path in ("/", "/runs/new"):
        assert "ANTHROPIC_API_KEY" in owner.get(path).text and "Start the sample run" in owner.get(path).text
    Worker.objects.update(providers=["nvidia"])
    assert "FORGEAI_MODEL=nvidia:MODEL" in owner.get("/").text


def test_an_empty_inbox_offers_the_sample_to_those_who_may_start_it(console_as, live_worker):
    assert "Start the sample run" in console_as("owner").get("/").text
    assert "Start the sample run" not in console_as("viewer").get("/").text


def test_the_sample_run_is_labelled_wherever_it_shows(console_as, local_source):
    owner = console_as("owner")
    address = owner.post("/runs/sample").url
    run = Run.objects.get(model=SAMPLE_MODEL)
    for path in (address, "/?tab=running", f"/repos/{run.repository_id}"):
        assert ">scripted</span>" in owner.get(path).text, path
