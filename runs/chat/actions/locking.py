"""What every action in a chat begins and ends with."""

from typing import Any

from django.utils import timezone

from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.chat.models import Chat
from runs.chat.selectors import get_chat, may_act
from runs.core.errors import ConflictError, ForbiddenError
from runs.core.permissions import require_role
from runs.core.states import State
from runs.core.transitions import lock_run, move


def lock_chat(chat_id: int, actor: Actor) -> Chat:
    seen = get_chat(actor, chat_id)
    require_role(actor, Role.OPERATOR, "chat")
    if not may_act(actor, seen):
        raise ForbiddenError("Only its owner can act in a chat. Start one of your own.")
    run = lock_run(chat_id)
    chat = Chat.objects.defer("patch").get(pk=chat_id)
    chat.run = run
    if chat.phase == Chat.Phase.CLOSED:
        raise ConflictError(f"Chat {chat_id} is closed. Start a new one.")
    return chat


def require_rest(chat: Chat) -> None:
    """A new chat that is still fetching its repository has no turn under way."""
    if chat.phase == Chat.Phase.CARD:
        raise ConflictError("A card is waiting. Apply or skip it, or stop the turn.")
    if chat.work:
        raise ConflictError("The chat is still at work. Wait for it, or stop it.")


def set_going(chat: Chat, work: Chat.Work, **fields: object) -> None:
    run = chat.run
    waits = run.state == State.AWAITING_INPUT
    phase = Chat.Phase.QUEUED if waits else Chat.Phase(chat.phase)
    chat.enter(phase, work=work, work_since=timezone.now(), **fields)
    if waits:
        run.outages = run.lost_workers = 0
        move(run, State(run.left_state))


def record(chat: Chat, action: str, actor: Actor, **detail: Any) -> None:
    audit.record(f"chat.{action}", actor=actor, target=str(chat), run_id=chat.pk, **detail)
