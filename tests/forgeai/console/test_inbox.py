from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.core.models import SAMPLE_MODEL, Run, Worker
from tests.support.runs import make_reviewable_run, make_run


def test_what_waits_comes_first_and_tabs_filter(console_as, reviewable, repository, cast):
    make_run(repository, cast["owner"], "coding", task="A newer one")
    viewer = console_as("viewer")
    page = viewer.get("/").text
    assert page.index("Fix add") < page.index("A newer one") and "<title>(1) Inbox" in page
    running = viewer.get("/?tab=running").text
    assert "A newer one" in running and "Fix add" not in running
    assert viewer.get("/?tab=other").status_code == 422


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
