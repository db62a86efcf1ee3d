"""How much there is to do, and who does it."""

from dataclasses import dataclass

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from runs.audit.actors import Actor, Role
from runs.core.models import Run, Worker
from runs.core.permissions import require_role
from runs.core.selectors import live_workers
from runs.core.states import ACTIVE, State


@dataclass(frozen=True)
class Queue:
    """The runs that are ready for a worker and have none."""

    depth: int
    oldest_wait_seconds: float


@dataclass(frozen=True)
class WorkerLoad:
    worker: Worker
    is_alive: bool
    runs: list[Run]


def runs_by_state(runs: QuerySet[Run]) -> dict[str, int]:
    return dict.fromkeys(State.values, 0) | dict(runs.order_by().values_list("state").annotate(Count("pk")))


def queue_of(runs: QuerySet[Run]) -> Queue:
    now = timezone.now()
    unheld = runs.filter(Q(lease_expires_at=None) | Q(lease_expires_at__lt=Now()), state__in=ACTIVE)
    found = unheld.aggregate(depth=Count("pk"), since=Min(Coalesce("lease_expires_at", "woken_at")))
    return Queue(found["depth"], round(max((now - (found["since"] or now)).total_seconds(), 0), 1))


def worker_loads(actor: Actor) -> list[WorkerLoad]:
    """The living first. A dead worker holds its runs until their leases run out."""
    require_role(actor, Role.ADMIN, "see the workers")
    alive = {worker.name for worker in live_workers()}
    held = Run.objects.filter(state__in=ACTIVE, lease_expires_at__gte=Now())
    runs = list(held.only("state", "held_by").order_by("pk"))
    loads = [
        WorkerLoad(worker, worker.name in alive, [run for run in runs if run.held_by == worker.name])
        for worker in Worker.objects.defer("secret_digests").order_by("name")
    ]
    return sorted(loads, key=lambda load: not load.is_alive)
