"""The four guards against loops. Each gives the reason why an event may start nothing, or ""."""

import re

from runs.automation.events import EventKind, ForgeEvent
from runs.automation.protection import is_protected
from runs.core.models import Revision
from runs.forges.hosted import HostedForge
from runs.forges.marker import has_marker
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

TRAILER = re.compile(r"^ForgeAI-Run:", re.MULTILINE)
# Bots whose logins lack GitHub's ending.
BUILT_IN_BOTS = ("copilot", "gitea-actions", "forgejo-actions")


class IgnoredError(Exception):
    """A handler has nothing to do, and says why."""


def why_guarded(repository: Repository, forge: HostedForge, event: ForgeEvent) -> str:
    return (
        by_marker(event)
        or by_trailer(repository, event)
        or by_sender(repository, forge, event)
        or by_branch(repository, forge, event)
    )


def by_marker(event: ForgeEvent) -> str:
    # A person's label on an issue that ForgeAI wrote still counts.
    written = event.body if event.kind == EventKind.OPENED else event.comment
    return "It carries ForgeAI's hidden marker." if has_marker(written) else ""


def by_trailer(repository: Repository, event: ForgeEvent) -> str:
    if not event.is_push:
        return ""
    # A pull request's event names the commit without its message.
    made = Revision.objects.filter(run__repository=repository, commit=event.commit)
    message = event.commit_message or made.values_list("message", flat=True).first() or ""
    return "The commit has the trailer ForgeAI-Run." if TRAILER.search(message) else ""


def by_sender(repository: Repository, forge: HostedForge, event: ForgeEvent) -> str:
    # CI reports as a bot, or in the name of whoever pushed, which may be us.
    if event.kind == EventKind.CHECKED or not event.sender:
        return ""
    if forge.directory.is_us(event.sender):
        return "ForgeAI did this itself."
    if is_bot(event.sender) and not Triggers.of(repository).lists_bot(event.sender):
        return f"{event.sender} is a bot that is not listed."
    return ""


def is_bot(login: str) -> bool:
    return login.lower().endswith("[bot]") or login.lower() in BUILT_IN_BOTS


def by_branch(repository: Repository, forge: HostedForge, event: ForgeEvent) -> str:
    branch = event.branch
    if event.is_pull and not branch and (pull := forge.pulls.find(event.number)) and not pull.from_fork:
        branch = pull.branch
    if branch and is_protected(repository, forge, branch):
        return f"It comes from the protected branch {branch}."
    return ""
