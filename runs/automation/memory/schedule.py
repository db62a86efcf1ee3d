"""A chore that starts compactions. Each is a run, so it has a lease, a budget and a place in the ledger."""

from datetime import timedelta

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from runs.audit.actors import WORKER, Actor, Role
from runs.automation.memory.actions import lock_notes
from runs.automation.memory.notes import PUBLISHED, all_notes, notes_of
from runs.automation.models.memory import Note
from runs.budgets.caps import default_run_cap
from runs.core.actions.starting import create_run
from runs.core.models import Run
from runs.core.states import ENDED
from runs.repos.automation.memory import Memory
from runs.repos.models import Repository

COMPACT_ABOVE_CHARS = 6_000
NEWEST_KEPT = 3
BETWEEN = timedelta(days=1)


def compact_memories() -> None:
    Note.objects.filter(is_pending=True, run__state__in=ENDED).exclude(PUBLISHED).delete()
    sizes = all_notes().filter(author="").values("repository").annotate(size=Sum(Length("text")))
    for repository_id in list(
        sizes.filter(size__gt=COMPACT_ABOVE_CHARS).values_list("repository", flat=True)
    ):
        start_compaction(repository_id)


def compactable(repository: Repository) -> QuerySet[Note]:
    """Oldest first. Never what a person has written or edited."""
    notes = notes_of(repository).filter(author="")
    newest = list(
        notes.filter(is_summary=False).order_by("-at", "-pk").values_list("pk", flat=True)[:NEWEST_KEPT]
    )
    return notes.exclude(pk__in=newest).order_by("at", "pk")


@transaction.atomic
def start_compaction(repository_id: int) -> None:
    repository = lock_notes(repository_id)
    too_near = ~Q(state__in=ENDED) | Q(state_since__gt=timezone.now() - BETWEEN)
    if not Memory.of(repository).enabled or repository.runs.filter(too_near, kind=Run.Kind.MEMORY).exists():
        return
    if (newest := compactable(repository).last()) is None:
        return
    # A run needs an owner, whose monthly cap it counts against. The audit log names the worker.
    owner = get_user_model().objects.get(runs=newest.run_id)
    actor = Actor(WORKER.name, Role.OPERATOR, owner.pk, via=WORKER.via)
    task = "Compact the repository's memory"
    create_run(repository, task, model="", kind=Run.Kind.MEMORY, max_cost_usd=default_run_cap(), actor=actor)
