"""Hands a repository's stored events to the handlers, those of one thread in the order in which they came."""

from collections.abc import Callable
from datetime import datetime, timedelta

import structlog
from django.db import transaction
from django.utils import timezone

from policy import OutageError, UserError
from runs.automation import handlers
from runs.automation.events import ForgeEvent
from runs.automation.forge import hosted_forge
from runs.automation.models import Delivery
from runs.automation.threads import find_thread
from runs.automation.triggers.guards import IgnoredError, why_guarded
from runs.core.models import Thread
from runs.metrics.recording import count_webhook
from runs.options import current_options
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

Status = Delivery.Status
# The waits double from 5 seconds to 15 minutes, so this is about six hours.
MOST_ATTEMPTS = 30
LONGEST_WAIT_SECONDS = 900
OUR_FAULT = "The worker hit a fault; its log has the details."

log = structlog.get_logger()


def handle_waiting(repository_id: int, may_go_on: Callable[[], bool]) -> None:
    waiting = Delivery.objects.filter(repository=repository_id, due_at__isnull=False)
    held: dict[int, datetime] = {}
    for delivery_id in waiting.order_by("pk").values_list("pk", flat=True):
        delivery = waiting.select_related("repository").filter(pk=delivery_id).first()
        if delivery is None or not may_go_on():
            return
        event = ForgeEvent.model_validate(delivery.event)
        lane = lane_of(delivery.repository, event)
        if lane in held:
            waiting.filter(pk=delivery_id).update(due_at=held[lane])
            continue
        if delivery.due_at and delivery.due_at <= timezone.now():
            attempt(delivery, event)
        if delivery.due_at:
            held[lane] = delivery.due_at


def lane_of(repository: Repository, event: ForgeEvent) -> int:
    """A thread's issue, its pull request and its commits are one."""
    thread: Thread | None = None
    if event.number:
        thread = find_thread(repository, event.number)
    elif event.commit:
        thread = repository.threads.filter(runs__revisions__commit=event.commit).first()
    return thread.number if thread else event.number


def attempt(delivery: Delivery, event: ForgeEvent) -> None:
    # Counted first, so that an event which kills its worker is given up too.
    delivery.attempts += 1
    delivery.save(update_fields=["attempts"])
    delivery.due_at = None
    if delivery.attempts > MOST_ATTEMPTS:
        status, outcome = Status.FAILED, f"Given up after {MOST_ATTEMPTS} attempts. {delivery.outcome}"
    else:
        try:
            status, outcome = outcome_of(delivery.repository, event)
        except Exception as error:
            if not isinstance(error, OutageError):
                log.exception("a fault of our own", delivery=delivery.pk)
            status, outcome = Status.WAITING, str(error) if isinstance(error, OutageError) else OUR_FAULT
            asked = error.retry_after if isinstance(error, OutageError) else 0
            seconds = max(asked or 0, min(5 * 2 ** (delivery.attempts - 1), LONGEST_WAIT_SECONDS))
            delivery.due_at = timezone.now() + timedelta(seconds=seconds)
    delivery.status, delivery.outcome = status, current_options().redactor.redact(outcome)[:2000]
    with transaction.atomic():
        delivery.save(update_fields=["status", "outcome", "due_at"])
        if status == Status.FAILED and not delivery.by_poll:
            count_webhook(delivery.repository.kind, delivery.name.partition(".")[0], "failed")


def outcome_of(repository: Repository, event: ForgeEvent) -> tuple[Status, str]:
    said: dict[Status, list[str]] = {Status.FAILED: [], Status.HANDLED: [], Status.IGNORED: []}

    def tell(handler: handlers.Handler) -> bool:
        """One handler's refusal does not keep the event from the others."""
        try:
            if words := handler(repository, event):
                said[Status.HANDLED].append(words)
        except IgnoredError as reason:
            said[Status.IGNORED].append(str(reason))
        except UserError as refusal:
            said[Status.FAILED].append(str(refusal))
        else:
            return True
        return False

    for observer in handlers.OBSERVERS:
        tell(observer)
    if tell(admit):
        for starter in handlers.STARTERS:
            tell(starter)
    told = ((status, " ".join(dict.fromkeys(words))) for status, words in said.items() if words)
    return next(told, (Status.HANDLED, "Noted."))


def admit(repository: Repository, event: ForgeEvent) -> None:
    if not Triggers.of(repository).enabled:
        raise IgnoredError("Triggers are off.")
    if reason := why_guarded(repository, hosted_forge(repository), event):
        raise IgnoredError(reason)
