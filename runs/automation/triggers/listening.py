"""A worker's chore. Each repository with work gets a thread of its own, so a stuck one holds up no other."""

import secrets
import threading
from collections.abc import Callable
from datetime import datetime, timedelta

import structlog
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.automation.models import Delivery, Listener
from runs.automation.triggers.handling import handle_waiting
from runs.automation.triggers.polling import poll_if_due
from runs.automation.triggers.turns import give_turns, whose_turn
from runs.options import current_options
from runs.repos.models import Repository

MOST_THREADS = 16

log = structlog.get_logger()
# By lease.
serving: dict[str, threading.Thread] = {}


def listen() -> None:
    for lease in [lease for lease, thread in serving.items() if not thread.is_alive()]:
        del serving[lease]
    if serving:
        Listener.objects.filter(lease__in=list(serving)).update(lease_expires_at=lease_end())
    for repository_id in list(with_work().values_list("pk", flat=True)[: MOST_THREADS - len(serving)]):
        if lease := claim(repository_id):
            serving[lease] = threading.Thread(target=serve, args=(repository_id, lease), daemon=True)
            serving[lease].start()


def with_work() -> QuerySet[Listener]:
    """Those that were served longest ago come first."""
    now = timezone.now()
    has_work = (
        Q(poll_due_at__lte=now)
        | Q(pk__in=Delivery.objects.filter(due_at__lte=now).values("repository"))
        | Q(pk__in=whose_turn().values("repository"))
    )
    return Listener.objects.filter(has_work, lease_expires_at__lte=now).order_by("lease_expires_at")


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=current_options().lease_seconds)


def claim(repository_id: int) -> str:
    lease = secrets.token_hex(16)
    free = Listener.objects.filter(pk=repository_id, lease_expires_at__lte=timezone.now())
    return lease if free.update(lease=lease, lease_expires_at=lease_end()) else ""


def serve(repository_id: int, lease: str) -> None:
    held = Listener.objects.filter(pk=repository_id, lease=lease)
    steps: tuple[Callable[[], object], ...] = (
        lambda: give_turns(Repository.objects.get(pk=repository_id)),
        lambda: poll_if_due(repository_id),
        lambda: handle_waiting(repository_id, held.exists),
    )
    try:
        for step in steps:
            try:
                step()
            except Exception:
                log.exception("listening failed, and will be tried again", repository=repository_id)
                connection.close()
        held.update(lease="", lease_expires_at=timezone.now())
    finally:
        connection.close()
