"""Stores each event once, and forgets it in time."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from runs.automation.events import EventKind, ForgeEvent
from runs.automation.models import Delivery, Listener
from runs.automation.triggers.payloads import event_of
from runs.core.typed_text import redact_typed
from runs.forges.records import text_at
from runs.repos.models import Repository

KEPT_FOR = timedelta(days=14)
TEXTS = ("title", "body", "comment", "commit_message", "label", "branch")


def store_webhook(repository: Repository, event_name: str, payload: Any, digest: str) -> bool:
    """False for one that has come before, unless it failed then."""
    event = event_of(payload)
    name = ".".join(filter(None, (event_name, text_at(payload, "action"))))
    is_comment = event is not None and event.kind == EventKind.COMMENTED
    identity = f"comment:{event.comment_id}" if event and is_comment else digest
    return store(repository, identity, name, event, by_poll=False)


@transaction.atomic
def store(
    repository: Repository, identity: str, name: str, event: ForgeEvent | None, *, by_poll: bool
) -> bool:
    fields: dict[str, Any] = {"name": redact_typed(name)[:100], "by_poll": by_poll, "attempts": 0}
    if event is None:
        outcome = "The webhook works." if name == "ping" else "ForgeAI has no use for this kind of event."
        fields |= {"status": Delivery.Status.IGNORED, "outcome": outcome}
    else:
        texts = {each: redact_typed(getattr(event, each)) for each in TEXTS}
        labels = [redact_typed(label) for label in event.labels]
        fields |= {"event": event.model_dump(mode="json") | texts | {"labels": labels}}
        fields |= {"status": Delivery.Status.WAITING, "outcome": "", "due_at": timezone.now()}
    Listener.objects.get_or_create(repository=repository)
    delivery, is_new = Delivery.objects.get_or_create(
        repository=repository, identity=identity, defaults=fields
    )
    if is_new or by_poll:
        return is_new
    return bool(Delivery.objects.filter(pk=delivery.pk, status=Delivery.Status.FAILED).update(**fields))


def prune_deliveries() -> None:
    Delivery.objects.filter(received_at__lt=timezone.now() - KEPT_FOR, due_at=None).delete()
