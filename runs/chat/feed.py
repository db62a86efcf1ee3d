"""What a chat shows is its run's events. The caller of each function holds the run's lock."""

from typing import Any

from django.db.models import QuerySet

from runs.chat.models import Card, Chat
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import ACTIVE, State
from runs.core.transitions import move

STOPPED, FAILED = "stopped", "failed"


def deltas_of(run: Run) -> QuerySet[Event]:
    return Event.objects.filter(run=run, kind=Event.Kind.DELTA).order_by("number")


def add_reply(run: Run, text: str, **data: Any) -> None:
    """Takes the place of the pieces. It is added first, so that no number is ever used twice."""
    add_event(run, Event.Kind.REPLY, text, **data)
    deltas_of(run).delete()


def end_stream(run: Run, ending: str) -> None:
    """Keeps what has come of a reply that will never be whole."""
    if pieces := list(deltas_of(run).values_list("text", flat=True)):
        add_reply(run, "".join(pieces), ending=ending, stats=None)


def update_card(run: Run, card: Card, status: Card.Status) -> None:
    card.status = status
    card.save()
    add_event(run, Event.Kind.CARD_UPDATE, card.title, card=card.pk, status=status.value)


def come_to_rest(run: Run, chat: Chat, **fields: object) -> None:
    chat.enter(Chat.Phase.IDLE, work="", **fields)
    if run.state in ACTIVE:
        move(run, State.AWAITING_INPUT)


def break_off(run: Run, chat: Chat, ending: str) -> None:
    """Ends whatever is under way, and leaves a chat that takes the next message."""
    end_stream(run, ending)
    for card in chat.cards.filter(status__in=(Card.Status.PENDING, Card.Status.ACCEPTED)):
        update_card(run, card, Card.Status.SKIPPED if ending == STOPPED else Card.Status.FAILED)
    for card in chat.cards.filter(status=Card.Status.UNDOING):
        update_card(run, card, Card.Status.APPLIED)
    come_to_rest(run, chat, is_unfinished=chat.is_unfinished or chat.work == Chat.Work.REPLY)
