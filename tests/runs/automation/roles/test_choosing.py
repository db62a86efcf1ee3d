"""Which role a request gets, and where an answer can go."""

import pytest

from policy import UserError
from runs.automation.triggers.assignment import assignment_for, starts_a_run
from runs.automation.triggers.request import WorkRequest
from runs.core.actions.settings import checked_project
from runs.core.states import AWAITING_DECISION, WAITS, State, can_move
from runs.repos.automation.roles import Roles
from runs.repos.models import Repository


def chosen(title="Add a thing", *labels, is_pull=False, **roles):
    request = WorkRequest(1, title, labels=labels, is_pull=is_pull)
    return assignment_for(Repository(automation={"roles": roles}), request).role


@pytest.mark.parametrize(
    ("title", "labels", "role"),
    [
        ("Billing", ["bug", "forgeai/pm"], "product_manager"),
        ("Billing", ["Role: Tester"], "tester"),
        ("Billing", ["role::product-manager", "ForgeAI/PM"], "product_manager"),
        ("Billing", ["test", "devops", "area/ci", "forgeai/failed:budget"], ""),
        ("[PM] Billing", [], "product_manager"),
        (" [ product manager ]: Billing", [], "product_manager"),
        ("Test: the parser", [], "tester"),
        ("ci(release): cache wheels", [], "devops"),
        ("[PM] Billing", ["forgeai/dev"], ""),
        ("Test the parser: it fails", [], ""),
        ("tests::parser panics", [], ""),
        ("Crash at 5 [PM]", [], ""),
    ],
)
def test_labels_then_the_title_choose(title, labels, role):
    assert chosen(title, *labels) == role


def test_names_and_labels_can_be_set():
    roles = {"tester": {"names": ["Prüfer"], "labels": ["needs tests"]}}

    assert chosen("PRÜFER: x", **roles) == chosen("x", "Needs-Tests", **roles) == "tester"
    assert chosen("Test: x", **roles) == ""


def test_a_pull_request_is_only_reviewed_whatever_its_title():
    assert chosen("test: cover the parser", is_pull=True) == "reviewer"
    with pytest.raises(UserError, match="only reviews"):
        chosen("x", "forgeai/tester", is_pull=True)


@pytest.mark.parametrize(
    ("labels", "refusal"),
    [(["forgeai/pm", "role: qa"], "several roles"), (["forgeai/review"], "is an issue")],
)
def test_a_choice_that_cannot_be_met_is_refused(labels, refusal):
    with pytest.raises(UserError, match=refusal):
        chosen("x", *labels)


def test_only_our_own_role_labels_start_a_run():
    labels = ["ForgeAI", "forgeai/PM", "role: pm", "forgeai/failed:budget"]

    assert [starts_a_run(Repository(), label) for label in labels] == [True, True, False, False]


@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({"tester": {"names": ["PM"]}}, "names of two roles"),
        ({"tester": {"model": "gpt"}}, "provider:model"),
        ({"tester": {"withheld_tools": ["finish"]}}, "withheld_tools"),
    ],
)
def test_bad_settings_are_refused(settings, refusal):
    with pytest.raises(UserError, match=refusal):
        checked_project(Roles, settings, place="")


def test_an_answer_has_no_way_to_code_approval_or_publishing():
    reached, ahead = set(), [State.QUEUED]
    while ahead:
        reached.add(current := ahead.pop())
        # A wait returns only to the state that it left.
        others = set(State) - reached - WAITS
        ahead += [target for target in others if can_move(current, target, is_answer=True)]

    assert State.COMPLETED in reached
    assert reached.isdisjoint({State.CODING, State.REPAIRING, State.PUBLISHING, *AWAITING_DECISION})
