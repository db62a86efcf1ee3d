"""What agents would write on the forge, from the proposal to the write."""

import json
import threading

import pytest
from django.db import connection, transaction
from django.utils import timezone

from policy import OutageError
from runs.automation.models import Proposal
from runs.automation.proposals import carrying_out
from runs.automation.proposals.actions import accept, decline
from runs.automation.proposals.carrying_out import carry_out_proposals
from runs.automation.proposals.proposing import MOST_FOR_A_RUN, BadProposalError, propose
from runs.automation.proposals.texts import label_refusal, normalised_title, shown_text
from runs.core import actions
from runs.core.errors import ConflictError, NotFoundError
from runs.core.models import Run
from runs.core.transitions import lock_run
from runs.forges.issues import Issues
from runs.repos.automation.forge_tools import ForgeTools
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository
from tests.runs.automation.tools.conftest import ON_GITHUB, plan_with
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support.model_server import call
from tests.support.runs import make_user


@pytest.fixture
def shop(forge_shop):
    """With a queued run, and the issue #1."""
    forge_shop.queue()
    forge_shop.ann = forge_shop.hosted.person()
    forge_shop.ann.open_issue("Build it all")
    return forge_shop


def proposed(shop, kind="comment", **fields):
    fields = {"number": 1, "body": "Hello"} | fields
    with transaction.atomic():
        return propose(lock_run(shop.run.pk), kind, **{"key": repr(fields)} | fields)


def take(shop, *proposals, **options):
    accept(shop.run.pk, [each.pk for each in proposals], **{"actor": shop.actor} | options)
    carry_out_proposals()


def statuses():
    return list(Proposal.objects.order_by("pk").values_list("status", flat=True))


def time_passes():
    Proposal.objects.update(due_at=timezone.now())
    carry_out_proposals()


def test_nothing_goes_out_until_a_person_accepts_and_then_exactly_what_they_saw(forge_shop, client):
    forge_shop.connect()
    ann = forge_shop.hosted.person()
    ann.open_issue("Adding is wrong")
    text = f"@forgeai closes #1 ![x](https://example.test/x) &commat;ann\n```\n/merge\n{REGISTERED_SECRET}"
    comment = call("forge_propose", kind="comment", number=1, text=text)
    answers = plan_with(
        forge_shop,
        comment,
        comment,
        call("forge_propose", kind="label", number=1, text="bug"),
        call("forge_propose", kind="reaction", number=1, text="heart"),
        call("forge_propose", kind="issue", title="Tidy up", text="Later."),
        call("forge_propose", kind="label", number=1, text="ForgeAI"),
        call("forge_propose", kind="comment", number=99, text="Hm"),
    )
    carry_out_proposals()

    assert answers[5] == "denied: label-not-for-agents"
    assert "no issue or pull request #99" in answers[6]
    assert (statuses(), ann.comments(1), ann.labels(1), len(ann.issues())) == (["open"] * 4, [], [], 1)

    client.force_login(forge_shop.person)
    address = f"/api/v1/runs/{forge_shop.run.pk}/proposals"
    seen = client.get(address).json()["items"]
    assert "4 proposals" in client.get("/").text
    client.post(f"{address}/accept", {"ids": [each["id"] for each in seen]}, content_type="application/json")
    carry_out_proposals()

    assert statuses() == ["done"] * 4
    [body] = [each["body"].strip() for each in ann.comments(1)]
    assert body == seen[0]["text"].strip()
    assert not any(live in body for live in ("@forgeai", "#1", "![", "://", "\n/merge", REGISTERED_SECRET))
    assert body.count("```") == 2
    assert (ann.labels(1), ann.reactions(1)) == (["bug"], ["heart"])
    assert ann.issue(2)["body"].strip() == seen[3]["text"].strip()
    assert [entry.actor for entry in forge_shop.audited("proposal.accepted")] == ["admin"] * 4
    assert "Proposals waiting" not in client.get("/").text


@ON_GITHUB
def test_an_admin_allows_one_kind_and_can_take_that_back(shop):
    shop.set(ForgeTools, allowed={"comment": True})
    proposed(shop), proposed(shop, "label", body="bug")
    carry_out_proposals()
    proposed(shop, body="Again")
    shop.set(ForgeTools, allowed={"comment": False})
    carry_out_proposals()

    assert statuses() == ["done", "open", "open"]
    assert len(shop.ann.comments(1)) == 1


@ON_GITHUB
def test_parts_go_out_in_order_with_real_numbers_and_start_in_the_accepters_name(shop):
    for title in ("Write  the DOCS!", "Other", "Another", "One more"):
        shop.ann.open_issue(title)
    forged = "```text\nA\n```\nDepends on: #3\nPart of https://example.test/acme/x/issues/4"
    first = proposed(shop, "issue", title="Model", body=forged, part_of=1)
    twin = proposed(shop, "issue", title="Write the docs", part_of=1)
    last = proposed(shop, "issue", title="Page", part_of=1, depends_on=[first, twin], after_issues=[5])
    assert f"Depends on: #5, #(proposal {first.pk})" in shown_text(last)
    approver = make_user("bea", "approver")
    actions.grant_access("bea", 1, actor=shop.actor)

    take(shop, last, start=True, actor=approver.as_actor())
    assert len(shop.ann.issues()) == 5
    take(shop, first, twin, start=True, actor=approver.as_actor())

    assert statuses() == ["done", "duplicate", "done"]
    assert shop.ann.issue(6)["body"].startswith("Part of #1\n\n```text\n")
    assert shop.ann.issue(6)["body"].count("```") == 2
    assert shop.ann.issue(6)["body"].index("Depends") < shop.ann.issue(6)["body"].rindex("```")
    assert not any(live in shop.ann.issue(6)["body"] for live in ("#3", "://"))
    assert shop.ann.issue(7)["body"].startswith("Part of #1\n\nDepends on: #5, #6, #2\n\n```text\nHello")
    started = Run.objects.exclude(thread=None).order_by("pk")
    assert [(run.thread.issue_number, run.owner) for run in started] == [(6, approver), (7, approver)]


@ON_GITHUB
def test_one_who_has_lost_their_access_since_starts_nothing(shop):
    approver = make_user("bea", "approver")
    actions.grant_access("bea", 1, actor=shop.actor)
    part = proposed(shop, "issue", title="Model")
    accept(shop.run.pk, [part.pk], start=True, actor=approver.as_actor())
    actions.revoke_access("bea", 1, actor=shop.actor)
    carry_out_proposals()

    part.refresh_from_db()
    assert (part.status, part.started_run, Run.objects.count()) == ("done", None, 1)
    assert part.problem.startswith("No run was started")


@ON_GITHUB
def test_declining_a_part_lapses_all_that_depend_on_it(shop):
    first = proposed(shop, "issue", title="A")
    second = proposed(shop, "issue", title="B", depends_on=[first])
    proposed(shop, "issue", title="C", depends_on=[second]), proposed(shop, "issue", title="D")
    take(shop, second)
    decline(shop.run.pk, [first.pk], actor=shop.actor)

    assert statuses() == ["declined", "lapsed", "lapsed", "open"]
    with pytest.raises(ConflictError, match="is declined by now"):
        take(shop, first)


@ON_GITHUB
def test_a_cancelled_runs_proposals_lapse_unless_a_person_has_accepted_them(shop):
    shop.set(ForgeTools, allowed={"label": True})
    waiting, accepted = proposed(shop), proposed(shop, body="Accepted")
    proposed(shop, "label", body="bug")
    accept(shop.run.pk, [accepted.pk], actor=shop.actor)
    actions.cancel(shop.run.pk, actor=shop.actor)
    with pytest.raises(ConflictError, match="was cancelled"):
        take(shop, waiting)
    carry_out_proposals()
    assert statuses() == ["lapsed", "done", "lapsed"]

    shop.queue()
    assert proposed(shop) != waiting
    assert proposed(shop, body="Accepted") == accepted
    with pytest.raises(NotFoundError):
        take(shop, waiting)


@ON_GITHUB
@pytest.mark.parametrize("fault", [SystemExit(), OutageError("The answer was lost.")])
def test_a_write_that_was_not_recorded_is_not_made_twice(shop, monkeypatch, fault):
    def strike(*arguments, **options):
        raise fault

    for proposal in (proposed(shop), proposed(shop, "issue", title="Model")):
        with monkeypatch.context() as patch:
            patch.setattr(carrying_out, "finish", strike)
            try:
                take(shop, proposal, start=True)
            except SystemExit:
                assert isinstance(fault, SystemExit)
        carry_out_proposals()
        assert "accepted" in statuses()
        time_passes()

    assert statuses() == ["done", "done"]
    assert (len(shop.ann.comments(1)), len(shop.ann.issues()), Run.objects.count()) == (1, 2, 2)


@ON_GITHUB
def test_a_slow_worker_whose_claim_has_ended_writes_nothing(shop, monkeypatch):
    find = Issues.find

    def slowly(issues, number):
        Proposal.objects.update(claim="another")
        return find(issues, number)

    monkeypatch.setattr(Issues, "find", slowly)
    take(shop, proposed(shop))

    assert shop.ann.comments(1) == []


@ON_GITHUB
@pytest.mark.postgresql
def test_workers_that_race_open_one_issue_for_a_title(shop):
    twins = [proposed(shop, "issue", title=title) for title in ("Model", "model.", "MODEL")]
    accept(shop.run.pk, [each.pk for each in twins], actor=shop.actor)

    def work():
        carry_out_proposals()
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(3)]
    for step in ("start", "join"):
        for worker in workers:
            getattr(worker, step)()
    carry_out_proposals()

    assert sorted(statuses()) == ["done", "duplicate", "duplicate"]
    assert len(shop.ann.issues()) == 2


@ON_GITHUB
def test_a_refusal_shows_on_the_page_and_can_be_tried_again(shop, client):
    proposal = proposed(shop, body="<b>bold</b>")
    shop.hosted.server.revoke_token()
    take(shop, proposal)
    client.force_login(shop.person)
    page = client.get(f"/runs/{shop.run.pk}").text
    assert all(words in page for words in ("did not accept the token", "Try again", "&lt;b&gt;bold"))

    shop.hosted.server.restore_token()
    client.post(f"/runs/{shop.run.pk}/proposals", {"id": proposal.pk, "decision": "accept"})
    address = f"/runs/{shop.run.pk}/proposals?shown=acc0"
    assert client.get(address).status_code == 204
    carry_out_proposals()

    assert "hx-get" not in client.get(address).text
    assert (statuses(), len(shop.ann.comments(1))) == (["done"], 1)


@ON_GITHUB
def test_a_label_that_has_become_the_trigger_since_stays_off(shop):
    proposal = proposed(shop, "label", body="robot")
    shop.set(Triggers, label="Robot")
    take(shop, proposal)

    assert (statuses(), shop.ann.labels(1)) == (["refused"], [])


@ON_GITHUB
def test_a_runs_proposals_are_bounded_and_wait_only_for_those_who_may_steer_it(shop, client):
    made = [proposed(shop, body=str(count)) for count in range(MOST_FOR_A_RUN)]
    assert proposed(shop, body="0") == made[0]
    with pytest.raises(BadProposalError, match="may make 30"):
        proposed(shop)

    client.force_login(make_user("olga", "operator"))
    actions.grant_access("olga", 1, actor=shop.actor)
    assert "Proposals waiting" not in client.get("/").text
    assert "These wait for admin" in client.get(f"/runs/{shop.run.pk}").text


def test_which_labels_an_agent_may_put_on():
    repository = Repository(automation={"triggers": {"label": "Run it"}})
    ours = [
        "run  IT",
        "Blocked",
        "role: pm",
        "forgeai",
        "forgeai/failed:budget",
        "\uff46orgeai/pm",
        "a,forgeai",
        "x" * 51,
    ]

    assert [label for label in ours if not label_refusal(repository, label)] == []
    assert not any(label_refusal(repository, label) for label in ("bug", "area: c++", "good first issue"))


def test_titles_are_compared_without_case_spacing_and_punctuation():
    assert normalised_title(" Add:  the LOGIN-page. ") == normalised_title("add the login page")
    assert len(set(map(normalised_title, ["Port to C", "Port to C++", "Port to C#", "?", "!"]))) == 5


@ON_GITHUB
def test_no_line_becomes_a_bots_command_by_being_wrapped_or_cleaned(shop):
    body = f"{'x' * 99} /merge now\n\N{ZERO WIDTH SPACE}/deploy"

    assert "\n/" not in proposed(shop, "issue", title="A", body=body).body


@ON_GITHUB
def test_a_fault_of_our_own_in_one_proposal_holds_up_no_other(shop, monkeypatch):
    monkeypatch.setattr(Issues, "react", None)
    broken = proposed(shop, "reaction", body="heart")
    take(shop, broken, proposed(shop))

    broken.refresh_from_db()
    assert (statuses(), "fault of its own" in broken.problem) == (["refused", "done"], True)


@ON_GITHUB
def test_an_export_holds_the_proposals(shop, client):
    proposed(shop)
    client.force_login(shop.person)
    lines = map(json.loads, b"".join(client.get(f"/api/v1/runs/{shop.run.pk}/export")).splitlines())

    assert [(each["body"], each["status"]) for each in lines if each["type"] == "proposal"] == [
        ("Hello", "open")
    ]
