"""What people decide about a run's proposals."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policy import UserError
from runs.audit.actors import Actor, Role
from runs.automation.models.proposals import UNDECIDED, Proposal
from runs.automation.proposals.lapsing import STOPPED, lapse_dependants
from runs.core.actions.decisions import lock_to_steer, record_decision
from runs.core.errors import ConflictError, ForbiddenError, NotFoundError
from runs.core.models import Run

MOST_AT_ONCE = 100


@transaction.atomic
def accept(run_id: int, ids: Sequence[int], *, start: bool = False, actor: Actor) -> list[Proposal]:
    """By their ids, so that nothing unseen is accepted. Accepting a refused one tries it again."""
    run = lock_to_steer(run_id, actor)
    proposals = undecided(run, ids)
    if start and actor.user_id is None:
        raise ForbiddenError("A run needs a person as its owner. Accept without starting.")
    for proposal in proposals:
        if start and proposal.kind == Proposal.Kind.ISSUE:
            proposal.starter_id = actor.user_id
        elif proposal.decided_by != actor.name:
            proposal.starter_id = None
        proposal.due_at = timezone.now()
        decide(proposal, Proposal.Status.ACCEPTED, actor)
    for proposal in proposals:
        record(run, proposal, actor, start=proposal.starter_id is not None)
    return proposals


@transaction.atomic
def decline(run_id: int, ids: Sequence[int], *, actor: Actor) -> list[Proposal]:
    """The issues that depend on a declined one lapse."""
    run = lock_to_steer(run_id, actor)
    proposals = undecided(run, ids)
    for proposal in proposals:
        decide(proposal, Proposal.Status.DECLINED, actor)
    lapse_dependants(run.repository_id)
    for proposal in proposals:
        record(run, proposal, actor)
    return proposals


def undecided(run: Run, ids: Sequence[int]) -> list[Proposal]:
    if not 0 < len(ids) <= MOST_AT_ONCE:
        raise UserError(f"Name 1 to {MOST_AT_ONCE} proposals by their ids.")
    proposals = list(run.proposals.select_for_update().filter(pk__in=ids).order_by("pk"))
    if missing := set(ids) - {each.pk for each in proposals}:
        raise NotFoundError(f"Run {run.pk} has no proposal {min(missing)}.")
    if run.state in STOPPED:
        raise ConflictError(f"Run {run.pk} was {run.state}, so its proposals have lapsed.")
    if settled := next((each for each in proposals if not each.needs_decision), None):
        raise ConflictError(
            f"Proposal {settled.pk} is {settled.status} by now, so nothing was changed. Look at them again."
        )
    return proposals


def decide(proposal: Proposal, status: Proposal.Status, actor: Actor) -> None:
    proposal.status, proposal.decided_by, proposal.problem = status, actor.name, ""
    proposal.save()


def record(run: Run, proposal: Proposal, actor: Actor, **detail: bool) -> None:
    action, words = f"proposal.{proposal.status}", f"{proposal.status} {proposal.words}"
    record_decision(run, action, words, "", actor, proposal=proposal.pk, what=proposal.words, **detail)


def awaiting_decision(actor: Actor, runs: QuerySet[Run]) -> QuerySet[Run]:
    """Those of `runs` with proposals that this person may decide."""
    if not actor.is_at_least(Role.OPERATOR):
        return runs.none()
    if not actor.is_at_least(Role.APPROVER):
        runs = runs.filter(owner=actor.user_id)
    waiting = Proposal.objects.filter(status__in=UNDECIDED)
    return runs.filter(pk__in=waiting.values("run")).exclude(state__in=STOPPED)
