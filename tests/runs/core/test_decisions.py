import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from policy import UserError
from runs.audit.actors import COMMAND_LINE
from runs.audit.models import AuditEntry
from runs.core import actions
from runs.core.errors import ConflictError, ForbiddenError, NotFoundError
from runs.core.events import add_event
from runs.core.models import Approval, Worker
from runs.core.transitions import lock_run
from runs.core.typed_text import published_digests
from tests.support.runs import make_reviewable_run, make_revision, make_run


@pytest.fixture
def run(cast):
    return make_reviewable_run(cast.repository, cast.owner_user)


def approve(run, actor, **options):
    return actions.approve(run.pk, **{"commit": run.revision.commit} | options, actor=actor)


def test_an_approval_is_recorded_with_its_commit(cast, run):
    assert approve(run, cast.approver).state == "publishing"
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.actor, entry.detail["commit"]) == (
        "run.approved",
        "approver",
        run.revision.commit,
    )


@pytest.mark.parametrize("stale", [{"commit": "f" * 40}, {"commit": ""}, {"revision": 2}, {"revision": 0}])
def test_an_approval_of_another_commit_or_revision_is_a_conflict(cast, run, stale):
    with pytest.raises(ConflictError):
        approve(run, cast.approver, **stale)
    assert not Approval.objects.exists()


def test_the_start_of_a_commit_id_is_not_enough(cast, run):
    with pytest.raises(ConflictError):
        approve(run, cast.approver, commit=run.revision.commit[:12])


@pytest.mark.parametrize(
    ("verdict", "flags"),
    [("failing", []), ("unverified", []), ("proven", [{"kind": "tests_weakened", "detail": "Removed."}])],
)
def test_a_doubtful_change_needs_a_typed_reason(cast, verdict, flags):
    run = make_reviewable_run(cast.repository, cast.owner_user, verdict, flags)
    with pytest.raises(UserError, match="say why"):
        approve(run, cast.approver, override_reason=" \n")

    approve(run, cast.approver, override_reason="The test was wrong.")
    assert AuditEntry.objects.get().detail["comment"] == "The test was wrong."


def test_only_an_approver_with_access_decides(cast, run):
    refusals = {cast.owner: ForbiddenError, cast.viewer: ForbiddenError, cast.outsider: NotFoundError}
    for actor, refusal in (refusals | {COMMAND_LINE: ForbiddenError}).items():
        with pytest.raises(refusal):
            approve(run, actor)
        with pytest.raises(refusal):
            actions.reject(run.pk, actor=actor)


@pytest.mark.parametrize(
    ("action", "state", "result"),
    [
        (actions.approve_plan, "awaiting_plan_approval", "coding"),
        (actions.request_changes, "awaiting_publish_approval", "coding"),
        (actions.cancel, "coding", "cancelled"),
        (actions.resume, "paused", "verifying"),
    ],
)
def test_only_the_owner_or_an_approver_steers(cast, action, state, result):
    for allowed in (cast.owner, cast.approver):
        run = make_run(cast.repository, cast.owner_user, state, left_state="verifying" * (state == "paused"))
        for actor in (cast.teammate, cast.viewer):
            with pytest.raises(ForbiddenError):
                action(run.pk, actor=actor)
        with pytest.raises(NotFoundError):
            action(run.pk, actor=cast.outsider)
        assert action(run.pk, actor=allowed).state == result


def test_a_revision_never_changes(run):
    run.revision.title = "Something else"
    with pytest.raises(TypeError):
        run.revision.save()
    assert make_revision(run).number == 2


def race(*attempts):
    start = threading.Barrier(len(attempts))

    def attempt(act):
        start.wait()
        try:
            return act().state
        except ConflictError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(attempts)) as threads:
        return [state for state in threads.map(attempt, attempts) if state]


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_p2_racing_decisions_give_one_outcome_and_one_audit_row(cast):
    for _ in range(10):
        run = make_reviewable_run(cast.repository, cast.owner_user)
        winners = race(
            lambda run=run: approve(run, cast.approver),
            lambda run=run: approve(run, cast.approver),
            lambda run=run: approve(run, cast.admin),
            lambda run=run: actions.cancel(run.pk, actor=cast.owner),
            lambda run=run: actions.reject(run.pk, actor=cast.admin),
        )

        run.refresh_from_db()
        assert winners == [run.state]
        assert AuditEntry.objects.filter(run_id=run.pk).count() == 1
        assert run.revision.approvals.count() == (run.state == "publishing")


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_racing_writers_number_a_runs_events_without_gap_or_repeat(run):
    before = run.events.count()

    def write():
        for _ in range(10):
            with transaction.atomic():
                add_event(lock_run(run.pk), "note", "a\0b", said="c\0d")
        return run

    race(*[write] * 4)

    assert sorted(run.events.values_list("number", flat=True)) == list(range(1, before + 41))


def test_p3_what_people_type_loses_the_workers_secrets_too_which_the_web_does_not_know(cast, run):
    token, patterned = "0f9e8d7c6b5a4321" * 2, "ghp_" + "Zq8" * 12
    Worker.objects.create(
        name="w", model="openai:gpt", secret_digests=published_digests([token, "too short"])
    )
    typed = f"try '{token}', or {patterned}"

    approve(run, cast.approver, override_reason=typed)
    assert Approval.objects.get().override_reason == "try '[REDACTED]', or [REDACTED]"
    assert actions.start_run(cast.repository.pk, typed, actor=cast.owner).task.count("[REDACTED]") == 2
    with pytest.raises(UserError, match="holds a secret"):
        actions.update_repository(cast.repository.pk, environment={"T": token}, actor=cast.admin)
    assert len(Worker.objects.get().secret_digests) == 1
