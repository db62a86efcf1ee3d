import csv
import io
import json

import pytest
from asgiref.sync import async_to_sync

from forgeai.api.audit_query import one_at_a_time
from runs.audit import reading
from runs.audit.actors import WORKER, Actor
from runs.audit.log import record
from runs.audit.models import AuditEntry
from runs.core import actions
from runs.core.models import Run
from tests.runs.audit.test_chain import tamper
from tests.support.runs import make_revision

URL = "https://github.example/acme/calc/pull/7"


@pytest.fixture
def published(reviewable, cast):
    """Its first revision was superseded, and its second approved."""
    about = {"target": str(reviewable), "run_id": reviewable.pk}
    record("run.started", actor=cast["owner"].as_actor(), **about)
    record("policy.denied", actor=WORKER, call="read_file <b>.env", rule="env-files", **about)
    commit = make_revision(reviewable, "failing").commit
    actions.approve(
        reviewable.pk, commit=commit, override_reason="Known flake", actor=cast["approver"].as_actor()
    )
    record("run.published", actor=WORKER, commit=commit, branch="forgeai/1", pull_request_url=URL, **about)
    Run.objects.update(pull_request_url=URL)
    record("login.failed", actor=Actor("eve", address="192.0.2.9"), target="Zoë", note='say "café"')
    return reviewable


def story_in(response):
    return response.text.partition('class="card story"')[2].partition("</section>")[0]


def test_one_search_tells_a_pull_requests_whole_story(published, console_as):
    commit, admin = published.revision.commit, console_as("admin")
    for query in (URL, f" {URL}/files#diff-1 ", commit, commit[:7].upper(), f"{URL[:-7]}/commit/{commit}"):
        response = admin.get("/audit", {"q": query})
        told = [
            "owner",
            published.model,
            "&lt;b&gt;.env",
            "env-files",
            "Failing",
            "approver",
            "Known flake",
            URL,
        ]
        assert [fact for fact in told if fact not in story_in(response)] == []
        assert {row.run_id for row in response.context["page"].rows} == {published.pk}
    assert story_in(admin.get("/audit", {"q": URL + "7"})) == ""


def test_a_superseded_commit_does_not_borrow_the_later_approval(published, console_as):
    story = story_in(console_as("admin").get("/audit", {"q": published.revisions.get(number=1).commit}))
    assert "Superseded" in story and "Nobody" in story
    assert "Known flake" not in story and URL not in story


def test_a_story_names_who_edited_the_change_before_that_commit(published, console_as):
    about = {"target": str(published), "run_id": published.pk, "revision": 1, "path": "calc.py"}
    record("run.lines_edited", actor=Actor("edna"), **about)
    admin, revisions = console_as("admin"), published.revisions.order_by("number")
    assert ["edna" in story_in(admin.get("/audit", {"q": each.commit})) for each in revisions] == [
        False,
        True,
    ]


def test_a_story_with_a_changed_row_says_so(published, console_as):
    admin = console_as("admin")
    assert "signature" not in story_in(admin.get("/audit", {"q": URL}))
    tamper("UPDATE LOG SET actor = 'admin' WHERE action = 'run.approved'")
    assert "does not match its signature" in story_in(admin.get("/audit", {"q": URL}))


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"actor": "eve"}, ["login.failed"]),
        ({"action": "policy.denied"}, ["policy.denied"]),
        ({"q": "KNOWN flake"}, ["run.approved"]),
        ({"q": "192.0.2.9"}, ["login.failed"]),
        ({"q": '"café" Zoë'}, ["login.failed"]),
        ({"q": "%"}, []),
        ({"q": URL, "actor": "owner"}, ["run.started"]),
        ({"run": "999999"}, []),
        ({"actor": "eve", "since": "2020-01-01", "until": "9999-12-31"}, ["login.failed"]),
        ({"until": "2020-01-01"}, []),
        ({"since": "9999-12-31"}, []),
    ],
)
def test_filters(published, api_as, query, found):
    assert [row["action"] for row in api_as("admin").get("/api/v1/audit", query).json()["items"]] == found


@pytest.mark.postgresql
@pytest.mark.parametrize("query", [{"since": "yesterday"}, {"run": "x"}, {"q": "a " * 13}, {"actor": "\0"}])
def test_a_bad_filter_is_explained_and_keeps_the_form(cast, console_as, query):
    response = console_as("admin").get("/audit", {"action": "kept.here"} | query)
    assert (response.status_code, "kept.here" in response.text) == (422, True)


def test_exports_hold_every_matching_row_and_are_audited(published, console_as, monkeypatch):
    monkeypatch.setattr(reading, "BATCH", 2)
    response = console_as("admin").get("/audit/export", {"format": "jsonl", "q": URL})
    rows = [json.loads(line) for line in response.getvalue().splitlines()]
    assert [row["action"] for row in rows] == [
        "run.started",
        "policy.denied",
        "run.approved",
        "run.published",
    ]
    assert rows[1]["previous"] == rows[0]["digest"]
    assert AuditEntry.objects.get(action="audit.exported").detail == {
        "format": "jsonl",
        "filters": {"text": URL},
    }


@pytest.mark.parametrize(
    "typed", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", ' =HYPERLINK("a";"b")\n,x']
)
def test_text_stays_text_in_csv(cast, console_as, typed):
    record("login.failed", actor=Actor("eve"), target=typed)
    content = console_as("admin").get("/audit/export", {"actor": "eve"}).getvalue().decode("utf-8-sig")
    assert [row["target"] for row in csv.DictReader(io.StringIO(content, newline=""))] == [f"'{typed}"]


def test_a_served_download_takes_one_piece_at_a_time():
    pieces = iter([b"a", b"b"])

    async def first():
        return await anext(one_at_a_time(pieces))

    assert (async_to_sync(first)(), list(pieces)) == (b"a", [b"b"])


def test_the_checkpoint_names_the_newest_row(published, console_as):
    taken = console_as("admin").get("/audit/checkpoint").json()
    assert AuditEntry.objects.latest("id").digest == taken["digest"]
