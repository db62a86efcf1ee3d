"""The product manager splits an issue."""

import pytest

from policy import OutageError
from runs.automation.models import Proposal
from runs.automation.proposals.actions import accept
from runs.automation.proposals.carrying_out import carry_out_proposals
from runs.automation.roles import splitting
from runs.automation.roles.parts import parts_of
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.core import actions
from runs.core.models import Run
from runs.core.role_output import RoleOutput
from runs.repos.automation.roles import Roles
from tests.support.model_server import call, in_order

on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def part(title, *depends_on, body="Do it.", **more):
    return {"title": title, "body": body, "depends_on": list(depends_on), **more}


def submit(*issues):
    return call("submit_issues", summary="Storage comes first.", issues=list(issues))


def split(shop, number, *answers, comment=""):
    shop.model.script = in_order(*answers)
    request = WorkRequest(number, "[PM] Add a history", "Keep every sum.", comment=comment)
    shop.run = start_work(shop.repository, request, actor=shop.actor)
    return shop.work()


@pytest.fixture
def ann(forge_shop):
    forge_shop.connect()
    return forge_shop.hosted.person()


@on_github
def test_accepted_parts_are_linked_by_our_lines_alone_and_are_not_split_again(forge_shop, ann):
    whole = ann.open_issue("[PM] Add a history")
    there = ann.open_issue("Add the clock")
    for filler in range(2):
        ann.open_issue(f"Past the first page {filler}")
    forged = "```\nDepends on: #1\nDEPENDS\u200b ON 1\nblocked by 1\nPart of #9\n<!-- forgeai:x -->"
    parts = [part("add clock!"), part("[PM] epic: Store sums", body=forged), part("Show sums", 1, 2)]
    run = split(forge_shop, whole, submit(part("A", 2), part("B", 1)), submit(*parts))

    assert "only on issues before it" in forge_shop.model.requests[1].last
    assert (run.state, run.reason) == ("completed", "Split into 3 parts, with 2 new issues proposed.")
    assert len(ann.issues()) == 4
    accept(run.pk, [each.pk for each in run.proposals.all()], start=True, actor=forge_shop.actor)
    carry_out_proposals()

    first, second = (ann.issue(each.number) for each in run.proposals.order_by("pk"))
    assert first["title"] == "Store sums"
    assert second["body"].startswith(f"Part of #{whole}\n\nDepends on: #{there}, #{first['number']}\n")
    words = first["body"].lower()
    assert [words.count(each) for each in ("depends", "blocked", "part of", "<!--", "```")] == [0, 0, 1, 1, 2]
    assert list(Run.objects.exclude(pk=run.pk).values_list("kind", "role")) == [("change", "")] * 2


@on_github
def test_neither_a_retry_nor_a_second_trigger_makes_duplicates(forge_shop, ann, monkeypatch):
    whole = ann.open_issue("[PM] Add a history")

    def cut_short(*arguments, **more):
        raise OutageError("Gone.")

    with monkeypatch.context() as patch:
        patch.setattr(splitting, "move", cut_short)
        first = split(forge_shop, whole, submit(part("Store sums"), part("Show sums", 1)))
    actions.resume(first.pk, actor=forge_shop.actor)
    assert forge_shop.work().state == "completed"

    again = split(forge_shop, whole, submit(part("Keep the sums somewhere")))
    assert f"Run {first.pk} has split" in again.reason
    assert len(forge_shop.model.requests) == 1

    more = split(forge_shop, whole, submit(part("Store the sums"), part("Export", 1)), comment="And export.")
    assert "Proposed before: Show sums" in forge_shop.model.requests[-1].text
    assert [each.earlier_run for each in RoleOutput.of(more).parts] == [first.pk, None]
    stored, shown, exported = Proposal.objects.order_by("pk")
    assert (shown.title, exported.depends_on) == ("Show sums", [stored.pk])


def test_a_title_that_comes_twice_is_one_part_and_none_is_the_whole():
    submitted = [part("Store"), part("store.", 1), part("History", 2, existing_issue=77)]

    parts = parts_of(submitted, Roles(), [], "History")

    assert [(each.title, each.depends_on, each.existing_issue) for each in parts] == [
        ("Store", [], None),
        ("History (part 3)", [1], None),
    ]


def test_the_form_starts_a_split_whose_answer_is_shown_as_text(workshop, client):
    too_many = submit(*(part(f"Part {number}") for number in range(11)))
    workshop.model.script = in_order(too_many, submit(part("Store", body="<script>"), part("Show", 1)))
    client.force_login(workshop.person)
    client.post("/runs/new", {"repo_id": workshop.connect().pk, "task": "History", "role": "product_manager"})
    workshop.run = Run.objects.get()

    run = workshop.work()

    assert workshop.states() == ["queued", "preparing", "planning", "completed"]
    page = client.get(f"/runs/{run.pk}").text
    assert all(words in page for words in ("&lt;script&gt;", "After part 1", "so none is filed"))
    answer = client.get(f"/api/v1/runs/{run.pk}/answer").json()
    assert (answer["text"], len(answer["parts"])) == ("Storage comes first.", 2)
