"""Asks the forge what has happened, and stores it as the events that its webhooks would have been."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from policy import OutageError, UserError
from runs.automation.events import EventKind, ForgeEvent
from runs.automation.forge import hosted_forge
from runs.automation.models import Listener
from runs.automation.triggers.deliveries import store
from runs.forges.hosted import HostedForge
from runs.forges.records import Issue
from runs.options import current_options

EVERY = timedelta(minutes=1)
AFTER_TROUBLE = timedelta(minutes=5)
# Covers a forge whose clock is behind ours.
OVERLAP = timedelta(minutes=2)
# The question stays the same for this many minutes, and GitHub does not count an answer that does too.
STEP_MINUTES = 15
# A forge stamps an act and its issue one after the other, in whole seconds.
TICK = timedelta(seconds=1)


def poll_if_due(repository_id: int) -> None:
    began = timezone.now()
    due = Listener.objects.filter(pk=repository_id, poll_due_at__lte=began)
    listener = due.select_related("repository").first()
    if listener is None or listener.polling_since is None or not due.update(poll_due_at=began + EVERY):
        return
    since = listener.polling_since.replace(microsecond=0)
    if listener.polled_at:
        since = max(since, listener.polled_at - OVERLAP)
    # An admin may switch polling off meanwhile.
    row = Listener.objects.filter(pk=repository_id, polling_since=listener.polling_since)
    try:
        forge = hosted_forge(listener.repository)
        step = since.replace(minute=since.minute - since.minute % STEP_MINUTES, second=0, microsecond=0)
        listed = forge.issues.listed("all", changed_since=step)
        for issue in reversed([each for each in listed if each.updated_at >= since]):
            for identity, event in events_of(forge, issue, since):
                store(listener.repository, identity, event.kind.value, event, by_poll=True)
    except (OutageError, UserError) as error:
        asked = timedelta(seconds=error.retry_after or 0) if isinstance(error, OutageError) else EVERY
        problem = current_options().redactor.redact(str(error))
        row.update(poll_problem=problem, poll_due_at=timezone.now() + max(asked, AFTER_TROUBLE))
    else:
        row.update(polled_at=began, poll_problem="")


def events_of(forge: HostedForge, listed: Issue, since: datetime) -> Iterator[tuple[str, ForgeEvent]]:
    labellings = [each for each in forge.issues.labellings(listed.number) if each.at >= since]
    comments = [each for each in forge.issues.comments(listed.number) if each.created_at >= since]
    # Read last, so that the text is no older than any act above.
    issue = (forge.issues.find(listed.number) if labellings or comments else None) or listed
    acts = [(each.by, each.at) for each in labellings] + [(each.author, each.created_at) for each in comments]
    acts.append((issue.author, issue.created_at))
    # No forge says when a text was edited. It is safe only for one whose act was the issue's last change.
    has_seen_it = {login for login, at in acts if at + TICK >= issue.updated_at}

    def event(kind: EventKind, at: datetime, sender: str = "", **facts: Any) -> ForgeEvent:
        subject = {name: getattr(issue, name) for name in ("number", "is_pull", "title", "body", "labels")}
        facts["may_be_edited"] = sender not in has_seen_it
        return ForgeEvent(kind=kind, at=at, sender=sender, **subject, **facts)

    found = {}
    if issue.created_at >= since:
        # Its labels are events of their own, which name who put them on.
        opened = event(EventKind.OPENED, issue.created_at, issue.author)
        found[f"opened:{issue.number}"] = opened.model_copy(update={"labels": ()})
    for put in labellings:
        facts: dict[str, Any] = {"label": put.label, "labelling_id": put.id}
        found[f"label:{put.id}"] = event(EventKind.LABELLED, put.at, put.by, **facts)
    for said in comments:
        facts = {"comment": said.body, "comment_id": said.id}
        facts["comment_is_edited"] = said.updated_at > said.created_at
        found[f"comment:{said.id}"] = event(EventKind.COMMENTED, said.created_at, said.author, **facts)
    yield from sorted(found.items(), key=lambda pair: pair[1].at or since)
    stamp = f"{issue.updated_at.timestamp():.0f}:{'open' if issue.is_open else 'closed'}"
    yield f"changed:{issue.number}:{stamp}", event(EventKind.CHANGED, issue.updated_at)
