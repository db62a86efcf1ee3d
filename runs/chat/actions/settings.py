from decimal import Decimal
from typing import Any

from django.db import transaction

from policy import UserError
from runs.audit.actors import Actor
from runs.budgets.caps import default_run_cap
from runs.chat.actions.locking import lock_chat, record, require_rest
from runs.chat.models import Chat
from runs.core.actions.inputs import checked_cost, checked_text
from runs.core.actions.starting import create_run, require_requester
from runs.core.model_defaults import CHAT, usable_model
from runs.core.models import Run
from runs.core.selectors import get_repository
from runs.core.typed_text import redact_typed
from runs.custom_agents.selectors import choose_agent
from runs.repos.models import Repository
from sandbox.workspace import check_branch_name

MAX_TURNS_RESENT = 200
MAX_TITLE = 200
# These do not shape the model's request, so they can change during a turn.
ANY_TIME = {"title", "auto_apply"}


@transaction.atomic
def start_chat(
    repository_id: int,
    *,
    base: str = "",
    mode: str | None = None,
    model: str | None = None,
    agent: str | None = None,
    auto_apply: bool | None = None,
    turns_resent: int | None = None,
    max_cost_usd: Decimal | float | None = None,
    actor: Actor,
) -> Chat:
    repository = get_repository(actor, repository_id)
    require_requester(actor)
    if base := checked_text(base, "base branch", 255):
        check_branch_name(base)
    settings = checked_settings(
        repository,
        mode=mode,
        model=model or "",
        agent=agent,
        auto_apply=auto_apply,
        turns_resent=turns_resent,
    )
    cap = checked_cost(max_cost_usd) or default_run_cap()
    run = create_run(
        repository,
        "Chat",
        base=base,
        model=settings["model"],
        kind=Run.Kind.CHAT,
        max_cost_usd=cap,
        actor=actor,
    )
    chat = Chat.objects.create(run=run, **settings)
    record(chat, "started", actor, **settings)
    return chat


@transaction.atomic
def change_settings(
    chat_id: int,
    *,
    title: str | None = None,
    mode: str | None = None,
    model: str | None = None,
    agent: str | None = None,
    auto_apply: bool | None = None,
    turns_resent: int | None = None,
    actor: Actor,
) -> Chat:
    """None leaves a setting as it is. An empty model or agent is the default."""
    chat = lock_chat(chat_id, actor)
    given = {"title": title, "mode": mode, "model": model, "agent": agent}
    wanted = given | {"auto_apply": auto_apply, "turns_resent": turns_resent}
    differing = {name: value for name, value in wanted.items() if value not in (None, getattr(chat, name))}
    after = checked_settings(chat.run.repository, **differing)
    if after.keys() - ANY_TIME:
        require_rest(chat)
    before = {name: getattr(chat, name) for name in after}
    for name, value in after.items():
        setattr(chat, name, value)
    if after:
        chat.save(update_fields=list(after))
        record(chat, "settings_changed", actor, before=before, after=after)
    return chat


def checked_settings(repository: Repository, **given: Any) -> dict[str, Any]:
    settings = {name: value for name, value in given.items() if value is not None}
    if "title" in settings:
        title = checked_text(settings["title"], "title", MAX_TITLE, required=True)
        settings["title"] = " ".join(redact_typed(title).split())[:MAX_TITLE]
    if settings.get("mode", Chat.Mode.CHAT) not in Chat.Mode.values:
        raise UserError("The mode must be chat or agent.")
    if "model" in settings:
        settings["model"] = checked_text(settings["model"], "model", 200)
        usable_model(settings["model"], repository, CHAT)
    if "agent" in settings:
        agent = choose_agent(repository, checked_text(settings["agent"], "agent", 100))
        settings["agent"] = agent.name if agent else ""
    if not 0 <= settings.get("turns_resent", 0) <= MAX_TURNS_RESENT:
        raise UserError(f"The number of turns to send again must be from 0 to {MAX_TURNS_RESENT}.")
    return settings
