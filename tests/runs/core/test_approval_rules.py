import pytest
from django.db import transaction

from forgeai.accounts.models import User
from policy import UserError
from runs.audit.models import AuditEntry
from runs.core import actions
from runs.core.approvals import standing
from runs.core.errors import ConflictError, ForbiddenError
from runs.core.inbox import waits_for
from runs.core.models import Amendment, Run
from runs.core.states import State
from runs.core.transitions import lock_run, move
from runs.pipeline.pull_request_text import with_approvals
from runs.repos.models import Grant, Repository
from tests.runs.core.test_decisions import approve, race
from tests.support.runs import make_reviewable_run, make_revision


def set_rules(**rules):
    Repository.objects.update(**rules)


def seen_by(run, actor):
    """Also checks that the inbox agrees."""
    found = standing(Run.objects.get(pk=run.pk), actor)
    assert Run.objects.filter(waits_for(actor), pk=run.pk).exists() == (not found.refusal)
    assert Run.objects.filter(~waits_for(actor), pk=run.pk).exists() == bool(found.refusal)
    return found


@pytest.fixture
def run(cast):
    set_rules(approvals_needed=2)
    return make_reviewable_run(cast.repository, cast.owner_user)


def test_two_approvals_come_from_two_people_each_with_their_reason(cast):
    set_rules(approvals_needed=2)
    run = make_reviewable_run(cast.repository, cast.owner_user, "failing")
    assert not seen_by(run, cast.approver).publishes
    assert approve(run, cast.approver, override_reason="Mine.").state == "awaiting_publish_approval"

    assert "You have approved" in seen_by(run, cast.approver).refusal
    with pytest.raises(ConflictError, match="another person"):
        approve(run, cast.approver, override_reason="Again.")
    with pytest.raises(ConflictError, match="1 of the 2"), transaction.atomic():
        move(lock_run(run.pk), State.PUBLISHING)
    second = seen_by(run, cast.admin)
    assert (second.needed, second.given, second.publishes) == (2, ["approver"], True)
    with pytest.raises(UserError, match="say why"):
        approve(run, cast.admin)

    assert approve(run, cast.admin, override_reason="Theirs.").state == "publishing"
    body = with_approvals("", list(run.revision.approvals.order_by("at")))
    assert body.index("`approver`") < body.index("Mine.") < body.index("`admin`") < body.index("Theirs.")


def test_an_approval_belongs_to_one_revision(cast, run):
    approve(run, cast.approver)
    make_revision(run)

    assert seen_by(run, cast.approver).given == []
    assert approve(run, cast.admin).state == "awaiting_publish_approval"


def test_the_requester_neither_approves_nor_counts_under_that_rule(cast):
    set_rules(approvals_needed=2)
    run = make_reviewable_run(cast.repository, User.objects.get(username="admin"))
    approve(run, cast.admin)
    set_rules(approver_not_requester=True, approvals_needed=1)

    assert (seen_by(run, cast.admin).given, seen_by(run, cast.approver).refusal) == ([], "")
    with pytest.raises(ForbiddenError, match="You asked for this change"):
        approve(run, cast.admin)


@pytest.mark.parametrize(
    ("rules", "kind", "status", "is_barred"),
    [
        ({"approvals_needed": 2}, "lines", "applied", True),
        ({"approver_not_requester": True}, "revert", "applied", True),
        ({"approvals_needed": 2}, "text", "applied", False),
        ({"approvals_needed": 2}, "patch", "refused", False),
        ({}, "patch", "applied", False),
    ],
)
def test_under_either_rule_an_editor_of_the_code_is_not_independent(
    cast, run, rules, kind, status, is_barred
):
    edit = {"kind": kind, "status": status, "author_id": cast.approver.user_id}
    Amendment.objects.create(run=run, based_on=run.revision, **edit)
    make_revision(run).approvals.create(approver_id=cast.approver.user_id)
    set_rules(**{"approvals_needed": 1} | rules)

    assert ("You edited" in seen_by(run, cast.approver).refusal) == is_barred
    assert seen_by(run, cast.admin).given == ([] if is_barred else ["approver"])


@pytest.mark.parametrize("loss", [{"is_active": False}, {"role": "operator"}, None])
def test_an_approver_who_lost_the_right_no_longer_counts(cast, run, loss):
    approve(run, cast.approver)
    if loss:
        User.objects.filter(username="approver").update(**loss)
    else:
        Grant.objects.filter(user__username="approver").delete()

    assert approve(run, cast.admin).state == "awaiting_publish_approval"
    assert seen_by(run, cast.admin).given == ["admin"]


def test_once_the_rule_is_relaxed_the_one_approver_can_release_the_run(cast, run):
    approve(run, cast.approver)
    set_rules(approvals_needed=1)

    assert seen_by(run, cast.approver).publishes
    assert approve(run, cast.approver).state == "publishing"
    assert run.revision.approvals.count() == 1


def test_the_inbox_asks_in_one_query(cast, run, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert list(Run.objects.filter(waits_for(cast.approver))) == [run]


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_p2_racing_approvals_and_double_clicks_publish_once(cast):
    set_rules(approvals_needed=2)
    for _ in range(4):
        run = make_reviewable_run(cast.repository, cast.owner_user)
        people = (cast.approver, cast.admin) * 2
        outcomes = race(*(lambda run=run, actor=actor: approve(run, actor) for actor in people))

        assert sorted(outcomes) == ["awaiting_publish_approval", "publishing"]
        assert AuditEntry.objects.filter(run_id=run.pk).count() == 2


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_p2_of_an_approval_and_racing_edits_one_wins(cast):
    for _ in range(4):
        run = make_reviewable_run(cast.repository, cast.owner_user)

        def edit(run=run):
            commit = run.revision.commit
            return actions.edit_pull_request(run.pk, commit=commit, title="New", body="", actor=cast.owner)

        (winner,) = race(edit, edit, lambda run=run: approve(run, cast.approver))
        assert run.amendments.count() == (winner == "verifying")
        assert AuditEntry.objects.filter(run_id=run.pk).count() == 1


def test_a_change_to_a_path_that_a_new_rule_covers_cannot_be_approved(cast, run):
    set_rules(read_only_paths=["calc.py"])
    with pytest.raises(ConflictError, match=r"now covers calc\.py"):
        approve(run, cast.approver)
