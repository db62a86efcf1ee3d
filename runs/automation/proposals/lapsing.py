"""Proposals that lose their ground: their run was stopped, or a part that they depend on was dropped."""

from django.db import transaction
from django.db.models import Q

from runs.automation.models.proposals import DROPPED, UNDECIDED, Proposal
from runs.core.states import State

STOPPED = (State.REJECTED, State.CANCELLED)
# What a person has accepted stands, and so does what may have gone out already.
LAPSING = Q(status__in=UNDECIDED) | Q(status=Proposal.Status.ACCEPTED, decided_by="", attempts=0)


def lapse_those_of_stopped_runs() -> None:
    for proposal in Proposal.objects.filter(LAPSING, run__state__in=STOPPED).select_related("run"):
        with transaction.atomic():
            problem = f"Its run was {proposal.run.state}."
            Proposal.objects.filter(LAPSING, pk=proposal.pk).update(
                status=Proposal.Status.LAPSED, problem=problem
            )
            lapse_dependants(proposal.repository_id)


def lapse_dependants(repository_id: int) -> None:
    """In order of ids, which is also the order of dependencies."""
    waiting = Proposal.objects.filter(status__in=[*UNDECIDED, Proposal.Status.ACCEPTED])
    for proposal in waiting.filter(repository=repository_id, kind=Proposal.Kind.ISSUE).order_by("pk"):
        if dropped := Proposal.objects.filter(pk__in=proposal.depends_on, status__in=DROPPED).first():
            problem = f"It depends on {dropped.words}, which will not be opened."
            waiting.filter(pk=proposal.pk).update(status=Proposal.Status.LAPSED, problem=problem)
