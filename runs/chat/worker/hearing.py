"""Tells the model what has happened since its last turn: messages, a stop, edits that were undone."""

from policy import Role, UserError, printable_path
from runs.agent.history import Notes, tokens_in
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import Step
from runs.chat import feed
from runs.chat.models import Card
from runs.chat.worker import open_file
from runs.chat.worker.journal import ChatJournal
from runs.core.models import Event
from runs.pipeline.briefing import GUIDE_SHARE, MAX_GUIDE_CHARS, find_guide, room_for
from runs.pipeline.denials import record_denial
from runs.pipeline.extensions import extensions
from runs.providers import Reply, UserTurn
from sandbox.workspace import WorkspaceError

MAX_MAP_CHARS = 3_000
MAX_STOPPED_CHARS = 4_000
# Of the context window. No compaction can shorten the latest message.
MESSAGE_SHARE = 0.6
NOT_RUN = "Not run: the turn was broken off before this call."


def open_conversation(journal: ChatJournal) -> None:
    context, redactor = journal.context, journal.context.redactor
    overview = journal.workspace.overview(room_for(context, Role.CHAT, GUIDE_SHARE, MAX_MAP_CHARS))
    parts = [render("repository_map", redactor, overview=overview)]
    if guide := find_guide(context.trusted):
        limit = room_for(context, Role.CHAT, GUIDE_SHARE, MAX_GUIDE_CHARS)
        parts.append(render("repository_guide", redactor, text=head_and_tail(redactor.redact(guide), limit)))
    parts += filter(None, (brief(context, Role.CHAT) for brief in extensions().briefings))
    journal.record_opening(UserTurn(text="\n\n".join(parts)))


def hear(journal: ChatJournal, *, has_open_file_tool: bool) -> bool:
    """Whether it stored a turn. The journal's entries are then out of date."""
    chat, context = journal.chat, journal.context
    kinds = (Event.Kind.USER, Event.Kind.REPLY, Event.Kind.CARD_UPDATE)
    events = list(context.run.events.filter(number__gt=chat.heard_until, kind__in=kinds).order_by("number"))
    latest = next((event for event in reversed(events) if event.kind == Event.Kind.USER), None)
    parts = []
    for event in events:
        if event is latest:
            parts.append(about_open_file(journal, has_open_file_tool))
        parts.append(news_in(journal, event, is_latest=event is latest))
    if not any(parts):
        return False
    if not journal.entries:
        open_conversation(journal)
    answer_open_calls(journal)
    with context.writing() as run:
        journal.store(run, UserTurn(text="\n\n".join(filter(None, parts))), Notes(is_message=bool(latest)))
        chat.heard_until = events[-1].number
        chat.save(update_fields=["heard_until"])
    return True


def news_in(journal: ChatJournal, event: Event, *, is_latest: bool) -> str:
    redactor = journal.context.redactor
    if event.kind == Event.Kind.USER:
        window = journal.context_window(Role.CHAT.value)
        if tokens_in([UserTurn(text=event.text)]) <= window * MESSAGE_SHARE:
            return render("chat_message", redactor, text=event.text)
        if is_latest:
            raise UserError(
                f"The message is too long for the model's context window of {window:,} tokens. "
                "Send a shorter one, or choose another model and resume."
            )
    if event.data.get("ending") == feed.STOPPED:
        return render("chat_stopped", redactor, text=head_and_tail(event.text, MAX_STOPPED_CHARS))
    if event.data.get("status") == Card.Status.UNDONE:
        card = journal.chat.cards.only("title", "paths").get(pk=event.data["card"])
        return render("chat_undone", redactor, text="\n".join(map(printable_path, card.paths)))
    return ""


def about_open_file(journal: ChatJournal, has_tool: bool) -> str:
    context = journal.context
    if (file := open_file.open_file_of(journal.chat)) is None:
        return ""
    if denial := open_file.refusal(context, file):
        with context.writing() as run:
            record_denial(run, f"the open file {printable_path(file.path)}", denial)
        return ""
    if has_tool:
        return render("chat_open_place", context.redactor, text=str(file))
    try:
        text = open_file.text_of(context, file, journal.workspace)
    except WorkspaceError as error:
        raise UserError(f"The open file cannot be read. {error}") from None
    return render("chat_open_file", context.redactor, text=text)


def answer_open_calls(journal: ChatJournal) -> None:
    """Providers want a result for each call, also of a turn that was stopped or failed."""
    if isinstance(last := journal.entries[-1].turn, Reply) and last.calls:
        rest = [Step(call, lead=NOT_RUN, is_error=True) for call in last.calls[len(journal.steps) :]]
        steps = [*journal.steps, *rest]
        journal.record_answer(UserTurn(results=tuple(step.as_result() for step in steps)), steps, None)
