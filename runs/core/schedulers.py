"""Which schedulers are alive, and whether a worker may leave the shared chores to them."""

import socket
from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from runs.core.models import Scheduler
from runs.options import current_options

SCHEDULER_SILENCE = timedelta(seconds=10)
FORGET_AFTER = timedelta(days=1)


def live_schedulers() -> QuerySet[Scheduler]:
    return Scheduler.objects.filter(seen_at__gte=timezone.now() - SCHEDULER_SILENCE).order_by("name")


def announce(name: str) -> None:
    now = timezone.now()
    Scheduler.objects.update_or_create(name=name, defaults={"seen_at": now, "queue": own_queue()})
    Scheduler.objects.filter(seen_at__lt=now - FORGET_AFTER).delete()


def withdraw(name: str) -> None:
    Scheduler.objects.filter(name=name).delete()


def own_queue() -> str:
    options = current_options()
    place = options.redis_url or f"{socket.gethostname()}:{options.data_dir}"
    return salted_hmac("forgeai.queue", place, algorithm="sha256").hexdigest()


def unless_scheduled(chore: Callable[[], None]) -> Callable[[], None]:
    """A worker's form of a shared chore: it is skipped while a scheduler does it."""

    @wraps(chore)
    def stand_in() -> None:
        if not live_schedulers().filter(queue=own_queue()).exists():
            chore()

    return stand_in
