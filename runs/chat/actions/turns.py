from dataclasses import asdict
from datetime import datetime
from decimal import Decimal

from django.db import transaction

from policy import UserError
from runs.audit.actors import Actor
from runs.budgets import caps
from runs.budgets.models import Budget
from runs.chat import feed
from runs.chat.actions.locking import lock_chat, record, require_rest, set_going
from runs.chat.models import Chat
from runs.chat.open_file import OpenFile, checked_open_file
from runs.chat.wording import said_of_a_chat
from runs.core.actions.inputs import MAX_TASK, checked_cost, checked_text
from runs.core.errors import ConflictError
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.terms import policy_of
from runs.core.transitions import lock_run, move
from runs.core.typed_text import redact_typed

TITLE_CHARS = 70


@transaction.atomic
def send_message(chat_id: int, text: str, *, open_file: OpenFile | None = None, actor: Actor) -> Chat:
    chat = lock_chat(chat_id, actor)
    require_rest(chat)
    text = redact_typed(checked_text(text, "message", MAX_TASK, required=True))
    file = open_file and asdict(checked_open_file(open_file, policy_of(chat.run)))
    place = file and {name: value for name, value in file.items() if name != "text"}
    add_event(chat.run, Event.Kind.USER, text, mode=chat.mode, open_file=place)
    # Not the words: the audit log is kept for good, and a transcript need not be.
    record(chat, "message_sent", actor, mode=chat.mode, characters=len(text), open_file=place)
    # The cap stopped an earlier turn. This one may be shorter, or have a cheaper model.
    Budget.objects.filter(pk=chat.run.budget_id).update(reached="")
    title = chat.title or " ".join(text.partition("\n")[0].split())[:TITLE_CHARS]
    set_going(chat, Chat.Work.REPLY, open_file=file, title=title, is_unfinished=False)
    return chat


@transaction.atomic
def stop(chat_id: int, *, actor: Actor) -> Chat:
    """Does nothing where the reply has just ended by itself."""
    chat = lock_chat(chat_id, actor)
    if chat.work:
        feed.break_off(chat.run, chat, feed.STOPPED)
        add_event(chat.run, Event.Kind.NOTE, "Stopped.")
        record(chat, "stopped", actor)
    return chat


@transaction.atomic
def resume(chat_id: int, *, max_cost_usd: Decimal | float | None = None, actor: Actor) -> Chat:
    """Takes up a turn that failed or was stopped, and raises a cap that it reached."""
    chat = lock_chat(chat_id, actor)
    require_rest(chat)
    if not chat.is_unfinished:
        raise ConflictError("The last turn came to its end, so there is nothing to resume. Send a message.")
    budget = chat.run.budget
    cap = budget.reached
    try:
        caps.extend(budget, max_cost_usd=checked_cost(max_cost_usd))
    except UserError as refusal:
        raise UserError(said_of_a_chat(str(refusal))) from None
    record(chat, "resumed", actor, cap_raised=cap, max_cost_usd=float(budget.max_cost_usd))
    set_going(chat, Chat.Work.REPLY, is_unfinished=False)
    return chat


@transaction.atomic
def compact(chat_id: int, *, actor: Actor) -> Chat:
    chat = lock_chat(chat_id, actor)
    require_rest(chat)
    if not chat.run.events.filter(kind=Event.Kind.REPLY).exists():
        raise ConflictError("There is nothing to summarise yet. Send a message first.")
    record(chat, "compacted", actor)
    set_going(chat, Chat.Work.COMPACT)
    return chat


@transaction.atomic
def close_chat(chat_id: int, *, actor: Actor) -> Chat:
    """It can still be read and exported."""
    chat = lock_chat(chat_id, actor)
    end_chat(chat, actor)
    return chat


def close_idle_chats(since: datetime, *, actor: Actor) -> None:
    """Retention counts from a run's end, and few people close a chat."""
    idle = Run.objects.filter(kind=Run.Kind.CHAT, state=State.AWAITING_INPUT, state_since__lt=since)
    for run_id in list(idle.values_list("pk", flat=True)):
        with transaction.atomic():
            run = lock_run(run_id)
            if idle.filter(pk=run_id).exists():
                end_chat(run.chat, actor)


def end_chat(chat: Chat, actor: Actor) -> None:
    feed.break_off(chat.run, chat, feed.STOPPED)
    chat.enter(Chat.Phase.CLOSED, open_file=None)
    move(chat.run, State.CANCELLED, reason=f"Closed by {actor.name}.")
    record(chat, "closed", actor)
