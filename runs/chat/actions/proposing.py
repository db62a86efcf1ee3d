from django.db import transaction

from policy import printable_path
from runs.audit.actors import Actor
from runs.budgets.caps import default_run_cap
from runs.chat.actions.locking import lock_chat, record, require_rest
from runs.chat.actions.settings import MAX_TITLE
from runs.chat.models import Chat, Handover
from runs.core.actions.decisions import checked_comment
from runs.core.actions.inputs import MAX_TASK
from runs.core.actions.starting import create_run
from runs.core.errors import ConflictError
from runs.core.events import add_event
from runs.core.model_defaults import usable_model
from runs.core.models import ChangedFile, Event, Run
from runs.core.states import State
from runs.core.terms import Terms
from runs.custom_agents.selectors import choose_again

# As a run's feedback, it tells the worker without a query that the change is made already.
FROM_A_CHAT = {"kind": "from_a_chat", "text": ""}
GIVEN_UP = (State.REJECTED, State.CANCELLED, State.FAILED)


@transaction.atomic
def propose(chat_id: int, *, title: str = "", description: str = "", actor: Actor) -> Run:
    """Starts a change that holds the chat's edits as they are now. The chat goes on by itself."""
    chat = lock_chat(chat_id, actor)
    source = chat.run
    require_rest(chat)
    if not chat.changed_paths:
        raise ConflictError("This chat has changed no file, so there is nothing to propose. Apply an edit.")
    if same := chat.handovers.filter(tree=source.tree).exclude(run__state__in=GIVEN_UP).first():
        raise ConflictError(f"These edits are proposed already, as run {same.pk}. Go on there.")
    title = " ".join(checked_comment(title, "title", MAX_TITLE).split()) or chat.title
    description = checked_comment(description, "description")
    # Nobody watches the repairs, so they get no tool that the chat's agent lacks.
    agent = choose_again(source.repository, chat.agent, Terms.model_validate(source.terms).agent)
    run = create_run(
        source.repository,
        f"{title}\n\n{description or what_was_asked(chat)}"[:MAX_TASK].strip(),
        base=source.base,
        model=usable_model(source.model if source.model_is_chosen else "", source.repository),
        model_is_chosen=source.model_is_chosen,
        max_cost_usd=default_run_cap(),
        agent=agent,
        actor=actor,
    )
    paths = "\n".join(f"- {printable_path(path)}" for path in chat.changed_paths)
    run.plan = f"The change was made in a chat, and these files hold it already:\n\n{paths}"
    run.summary, run.feedback = f"{title}\n\n{description}".strip(), FROM_A_CHAT
    run.plan_approval = False
    run.save(update_fields=["plan", "summary", "feedback", "plan_approval"])
    for file in source.changed_files.iterator(chunk_size=10):
        ChangedFile.objects.create(run=run, path=file.path, mode=file.mode, content=file.content)
    Handover.objects.create(run=run, chat=chat, base_commit=source.base_commit, tree=source.tree)
    add_event(source, Event.Kind.NOTE, f"Proposed as run {run.pk}.", run_id=run.pk)
    record(chat, "proposed", actor, proposed_run=run.pk, tree=source.tree)
    return run


def what_was_asked(chat: Chat) -> str:
    """The reviewer judges the change by it."""
    asked = chat.run.events.filter(kind=Event.Kind.USER, data__mode=Chat.Mode.AGENT).order_by("number")
    return "\n\n".join(text for text in asked.values_list("text", flat=True) if text != chat.title)
