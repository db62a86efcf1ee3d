"""Reads. A chat is its owner's; an admin can read it too."""

from collections.abc import Iterable

from django.db.models import QuerySet

from runs.audit.actors import Actor, Role
from runs.chat.models import Card, Chat
from runs.core.errors import NotFoundError
from runs.core.models import Event
from runs.core.permissions import permitted_repositories

HIDDEN_KINDS = (Event.Kind.STATE, Event.Kind.DECISION, Event.Kind.MESSAGE)


def readable_chats(actor: Actor) -> QuerySet[Chat]:
    chats = Chat.objects.filter(run__repository__in=permitted_repositories(actor))
    if not actor.is_at_least(Role.ADMIN):
        chats = chats.filter(run__owner_id=actor.user_id or 0)
    return chats.select_related("run__repository", "run__owner", "run__budget").defer("patch").order_by("-pk")


def own_chats(actor: Actor, repository_id: int | None = None) -> QuerySet[Chat]:
    chats = readable_chats(actor).filter(run__owner_id=actor.user_id or 0)
    return chats if repository_id is None else chats.filter(run__repository_id=repository_id)


def get_chat(actor: Actor, chat_id: int) -> Chat:
    if (chat := readable_chats(actor).filter(pk=chat_id).first()) is None:
        raise NotFoundError(f"There is no chat {chat_id} that you have access to.")
    return chat


def may_act(actor: Actor, chat: Chat) -> bool:
    return actor.user_id == chat.run.owner_id and actor.is_at_least(Role.OPERATOR)


def events_after(chat: Chat, number: int = 0) -> QuerySet[Event]:
    """Read the chat first: if it was at rest then, these hold all that led there."""
    events = Event.objects.filter(run=chat.pk, number__gt=number)
    return events.exclude(kind__in=HIDDEN_KINDS).order_by("number")


def cards_of(events: Iterable[Event]) -> dict[int, Card]:
    """Those that the events name in `data["card"]`, as they are now."""
    return Card.objects.in_bulk({event.data["card"] for event in events if "card" in event.data})


def get_card(chat: Chat, card_id: int) -> Card:
    if (card := chat.cards.filter(pk=card_id).first()) is None:
        raise NotFoundError(f"Chat {chat.pk} has no card {card_id}.")
    return card


def pending_card(chat: Chat) -> Card | None:
    return chat.cards.filter(status=Card.Status.PENDING).first() if chat.phase == Chat.Phase.CARD else None


def patch_of(chat: Chat) -> bytes:
    return bytes(chat.patch)
