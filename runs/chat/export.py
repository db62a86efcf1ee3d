"""A chat as JSON Lines: its run's export, with the settings, the environment and the cards."""

import platform
from collections.abc import Iterator

from django.db import connection

from runs.audit.actors import Actor
from runs.chat.actions.locking import record
from runs.chat.models import Chat
from runs.chat.selectors import get_chat, patch_of
from runs.core.export import Record, batches_of, lines_of, paged
from runs.core.selectors import live_workers
from runs.options.version import installed_version

FORMAT = "forgeai.chat"
SETTINGS = ("title", "mode", "model", "agent", "auto_apply", "turns_resent", "changed_paths")
CARD_FIELDS = (
    *("id", "kind", "tool", "title", "command", "diff", "paths"),
    *("status", "is_automatic", "comment", "result"),
)


def export_chat(chat_id: int, *, actor: Actor) -> Iterator[bytes]:
    """Checks and audits at once. The rows are read as the pieces are asked for."""
    chat = get_chat(actor, chat_id)
    record(chat, "exported", actor)
    return lines_of(batches(chat))


def batches(chat: Chat) -> Iterator[tuple[str, list[Record]]]:
    of_the_run = batches_of(chat.run)
    _, (header,) = next(of_the_run)
    yield "header", [header | {"format": FORMAT}]
    yield "environment", [environment(chat)]
    yield "chat", [{name: getattr(chat, name) for name in SETTINGS} | {"id": chat.pk, "diff": patch_of(chat)}]
    yield from of_the_run
    for rows in paged(chat.cards.all(), "id", CARD_FIELDS, size=10):
        yield "card", rows


def environment(chat: Chat) -> Record:
    """Named facts only: no variable's value, address or path."""
    run = chat.run
    workers = [
        {"version": worker.version, "sandbox_driver": worker.sandbox_driver, "providers": worker.providers}
        for worker in live_workers()
    ]
    return {
        "forgeai": installed_version(),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "database": connection.vendor,
        "workers": workers,
        "repository": run.repository.name,
        "base": run.base,
        "base_commit": run.base_commit,
        "tree": run.tree,
        "model": run.model,
        "command_mode": run.repository.command_mode,
        "withheld_tools": run.terms.get("withheld_tools", []),
    }
