"""What a worker does with a chat: one piece of work, after which the chat waits again."""

from contextlib import suppress
from dataclasses import replace

from policy import OutageError, Role, UserError
from runs.agent.compaction import choose_cut
from runs.agent.loop import SUMMARISER, StuckError
from runs.agent.toolbox import Toolbox
from runs.budgets.caps import CapReachedError
from runs.chat import feed
from runs.chat.models import Card, Chat
from runs.chat.wording import said_of_a_chat
from runs.chat.worker import open_file
from runs.chat.worker.agent import ChatAgent
from runs.chat.worker.cards import CardBench, CardWaitsError, Desk
from runs.chat.worker.edits import undo
from runs.chat.worker.hearing import answer_open_calls, hear
from runs.chat.worker.journal import ChatJournal
from runs.chat.worker.terms import settle_terms, system_prompt
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.pipeline.context import RunContext
from runs.pipeline.exploring import explore
from runs.pipeline.model_calls import NeedsAttentionError
from runs.pipeline.runner import explain
from runs.pipeline.stages.preparing import fix_base
from sandbox.workspace import Workspace

STUCK = "The model kept repeating itself or refused to go on. Reword the message, or choose another model."


def chat_of(run: Run) -> Chat:
    return Chat.objects.defer("patch").get(pk=run.pk)


def begin(context: RunContext) -> None:
    context.advance(State.PREPARING)


def prepare(context: RunContext) -> None:
    """Installs nothing: most chats run no test."""
    with context.writing() as run:
        chat_of(run).enter(Chat.Phase.PREPARING)
    fix_base(context, model=context.run.model)
    context.advance(State.CODING)


def work(context: RunContext) -> None:
    # Under the lock, since a new chat's first message can come at any moment.
    with context.writing() as run:
        if not (chat := chat_of(run)).work:
            feed.come_to_rest(run, chat)
            return
        chat.enter(
            Chat.Phase.WORKING
            if chat.cards.filter(status=Card.Status.ACCEPTED).exists()
            else Chat.Phase.THINKING
        )
    match chat.work:
        case Chat.Work.UNDO:
            undo(context, chat)
        case Chat.Work.COMPACT:
            compact(context, chat)
        case _:
            with suppress(CardWaitsError):
                reply(context, chat)


def reply(context: RunContext, chat: Chat) -> None:
    added = settle_terms(context, chat)
    policy = replace(context.policy, commands=context.repository.command_rules)
    workspace = Workspace(context.store, context.restored_tree(), context.policy)
    toolbox = Toolbox(
        Role.CHAT,
        policy,
        workspace,
        context.redactor,
        CardBench(context),
        context.run.offers_commands,
        extra_tools=(*added, open_file.open_file_tool(context, chat, workspace)),
    )
    journal = ChatJournal(context, chat, workspace)
    if hear(journal, has_open_file_tool=open_file.NAME in toolbox.schemas()):
        journal = ChatJournal(context, chat, workspace)
    if not toolbox.specs():
        # The turn was broken off in Agent mode, and is resumed in Chat mode.
        answer_open_calls(journal)
    # A call's id can come again once its turn is no longer sent.
    turn = f"chat-{journal.message_number}"

    def explorer(ticket: str, question: str) -> str:
        return explore(context, Role.CHAT, workspace, f"{turn}/{ticket}", question)

    ChatAgent(
        replace(toolbox, explore=explorer, conversation=turn),
        journal=journal,
        task=chat.title,
        finished_steps=tuple(journal.steps),
        system=system_prompt(context, chat),
        desk=Desk(context, chat),
    ).run()
    with context.writing() as run:
        feed.come_to_rest(run, chat)


def compact(context: RunContext, chat: Chat) -> None:
    settle_terms(context, chat)
    journal = ChatJournal(context, chat, Workspace(context.store, context.run.tree, context.policy))
    window, redactor = journal.context_window(Role.CHAT.value), context.redactor
    if journal.entries:
        answer_open_calls(journal)
    if (cut := choose_cut(journal.entries, window, keep_tail=False)) is None:
        raise UserError("There is nothing new to summarise. Send a message first.")
    request = cut.request(chat.title, journal.context_window(SUMMARISER), redactor)
    journal.record_compaction(request, lambda summary: cut.result(summary, redactor))


def record_fault(run: Run, fault: Exception) -> None:
    """No fault ends a chat, and none is retried behind the back of a person who is watching."""
    cap = run.budget.reached = fault.cap.value if isinstance(fault, CapReachedError) else ""
    run.budget.save(update_fields=["reached"])
    feed.break_off(run, chat_of(run), feed.FAILED)
    add_event(run, Event.Kind.ERROR, words_for(fault), cap=cap)


def words_for(fault: Exception) -> str:
    match fault:
        case NeedsAttentionError(__cause__=UserError() as cause):
            return str(cause)
        case StuckError():
            return STUCK
        case CapReachedError():
            return said_of_a_chat(str(fault))
        case OutageError() | OSError():
            return str(fault)
        case _:
            return explain(fault)
