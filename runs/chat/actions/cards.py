"""A card is answered by its id, so that a late click cannot apply the next one."""

from hashlib import sha256
from typing import Any

from django.db import transaction

from policy import printable_path
from runs.audit.actors import Actor
from runs.chat.actions.locking import lock_chat, record, require_rest, set_going
from runs.chat.feed import update_card
from runs.chat.models import Card, Chat
from runs.chat.selectors import get_card
from runs.core.actions.decisions import checked_comment
from runs.core.errors import ConflictError


def apply_card(chat_id: int, card_id: int, *, actor: Actor) -> Chat:
    return answer_card(chat_id, card_id, Card.Status.ACCEPTED, "", actor)


def skip_card(chat_id: int, card_id: int, *, comment: str = "", actor: Actor) -> Chat:
    """The model is told the comment."""
    return answer_card(chat_id, card_id, Card.Status.SKIPPED, comment, actor)


@transaction.atomic
def answer_card(chat_id: int, card_id: int, status: Card.Status, comment: str, actor: Actor) -> Chat:
    chat = lock_chat(chat_id, actor)
    card = get_card(chat, card_id)
    if card.status != Card.Status.PENDING:
        raise ConflictError(f"Card {card_id} is {card.status} already, so it waits for no answer.")
    card.comment = checked_comment(comment)
    update_card(chat.run, card, status)
    record(chat, f"card_{status.value}", actor, **fingerprint(card))
    set_going(chat, Chat.Work.REPLY)
    return chat


@transaction.atomic
def undo_card(chat_id: int, card_id: int, *, actor: Actor) -> Chat:
    chat = lock_chat(chat_id, actor)
    card = get_card(chat, card_id)
    if not card.is_undoable:
        fault = "changed no file" if card.status == Card.Status.APPLIED else f"is {card.status}"
        raise ConflictError(f"Card {card_id} {fault}, so there is nothing to undo.")
    require_rest(chat)
    for later in chat.cards.filter(pk__gt=card.pk, status=Card.Status.APPLIED).defer("diff").order_by("-pk"):
        if shared := [path for path in later.paths if any(overlap(path, own) for own in card.paths)]:
            raise ConflictError(
                f"A later edit changed {printable_path(shared[0])} too. "
                f"Undo that one first: card {later.pk}, {later.title}."
            )
    update_card(chat.run, card, Card.Status.UNDOING)
    record(chat, "card_undone", actor, **fingerprint(card))
    set_going(chat, Chat.Work.UNDO)
    return chat


def overlap(one: str, other: str) -> bool:
    """A file may have given way to a folder of the same name."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def fingerprint(card: Card) -> dict[str, Any]:
    diff = sha256(card.diff.encode()).hexdigest() if card.diff else ""
    return {
        "card": card.pk,
        "tool": card.tool,
        "paths": card.paths,
        "command": card.command,
        "diff_sha256": diff,
    }
