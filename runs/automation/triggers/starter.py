"""Decides whether a label or a mention asks for a run. Who did it is the forge's word, not the payload's."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from policy import OutageError, UserError
from runs.automation.events import EventKind, ForgeEvent
from runs.automation.forge import hosted_forge
from runs.automation.threads import find_thread
from runs.automation.triggers.assignment import starts_a_run
from runs.automation.triggers.forge_text import mentions
from runs.automation.triggers.guards import IgnoredError
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import has_text_of
from runs.automation.triggers.turns import explain_refusal, require_wanted, take_up
from runs.core.models import Thread
from runs.core.typed_text import redact_typed
from runs.forges.hosted import HostedForge
from runs.forges.records import Comment, Issue
from runs.repos.models import Repository

# Shorter than deliveries are kept, so that one which was ignored cannot be replayed once it is forgotten.
OLDEST = timedelta(days=7)
# Between the times that a forge gives to a labelling and to its issue.
SLACK = timedelta(seconds=10)
# GitHub may send a webhook before its API lists the event.
LAG = timedelta(seconds=30)
EDITED = (
    "The text may have been edited since it was asked for, and polling cannot see the earlier text. "
    "Read it again, then put the label on anew or write a new comment."
)


def start_from_event(repository: Repository, event: ForgeEvent) -> str | None:
    if event.kind not in (EventKind.OPENED, EventKind.LABELLED, EventKind.COMMENTED):
        return None
    thread = find_thread(repository, event.number)
    if event.is_pull and thread and thread.branch:
        return None
    forge = hosted_forge(repository)
    is_labelled = any(starts_a_run(repository, label) for label in event.labels)
    by_opening = event.kind == EventKind.OPENED and not is_labelled
    if event.kind == EventKind.COMMENTED:
        comment = confirmed_comment(forge, event)
        identity, at = f"comment:{comment.id}", comment.created_at
        # Only after an edit does the payload know better what was written.
        if comment.updated_at <= comment.created_at:
            event = event.model_copy(update={"comment": redact_typed(comment.body)})
    elif by_opening:
        issue = confirmed_opening(repository, forge, event)
        identity, at = f"opened:{issue.number}", issue.created_at
        event = event.model_copy(update={"labels": tuple(map(redact_typed, issue.labels))})
    else:
        identity, at = confirmed_labelling(repository, forge, event)
    if known := repository.triggers.filter(identity=identity).first():
        raise IgnoredError(f"This was taken up before: see run {known.run_id}.")
    if at < timezone.now() - OLDEST:
        raise IgnoredError(f"It is more than {OLDEST.days} days old.")
    request = WorkRequest(
        event.number, event.title, event.body, event.labels, event.is_pull, event.comment, event.sender
    )
    request = replace(request, by_opening=by_opening)
    require_wanted(repository, forge, request)
    if event.is_pull:
        pull = None if event.commit else forge.pulls.find(event.number)
        request = replace(request, head_commit=pull.head_commit if pull else event.commit)
    try:
        if event.comment_is_edited or (event.may_be_edited and not was_accepted(thread, request)):
            raise UserError(EDITED)
        return take_up(repository, identity, request, comment_id=event.comment_id)
    except UserError as refusal:
        explain_refusal(forge, event.number, identity, refusal)
        raise


def was_accepted(thread: Thread | None, request: WorkRequest) -> bool:
    """An earlier run had this very text, so a later change to the issue, such as our status, is harmless."""
    earlier = thread.runs.all() if thread and not request.is_pull else ()
    return any(has_text_of(run, request) for run in earlier)


def names_us(forge: HostedForge, text: str) -> bool:
    return mentions(text, ("forgeai", forge.directory.own_login.removesuffix("[bot]")))


def confirmed_comment(forge: HostedForge, event: ForgeEvent) -> Comment:
    if not names_us(forge, event.comment):
        raise IgnoredError("The comment has no @forgeai outside quotes and code.")
    comment = next(
        (each for each in forge.issues.comments(event.number) if each.id == event.comment_id), None
    )
    if comment and comment.author == event.sender and names_us(forge, comment.body):
        return comment
    if comment is None and event.at and abs(timezone.now() - event.at) < LAG:
        raise OutageError("The forge does not list this comment yet.")
    raise IgnoredError(f"The forge has no such comment by {event.sender}, or it no longer asks for a run.")


def confirmed_opening(repository: Repository, forge: HostedForge, event: ForgeEvent) -> Issue:
    if not names_us(forge, event.body):
        raise IgnoredError("It has no label that starts a run, and no @forgeai outside quotes and code.")
    issue = forge.issues.find(event.number)
    if not (issue and issue.author == event.sender and names_us(forge, issue.body)):
        raise IgnoredError(f"The forge has no such issue by {event.sender}, or it no longer asks for a run.")
    # A poll reports the labels that it was opened with as events of their own.
    for put in forge.issues.labellings(event.number):
        if (
            put.by == issue.author
            and put.at - issue.created_at <= SLACK
            and starts_a_run(repository, put.label)
        ):
            raise IgnoredError("Its label starts the run.")
    return issue


def confirmed_labelling(
    repository: Repository, forge: HostedForge, event: ForgeEvent
) -> tuple[str, datetime]:
    put_on = (event.label,) if event.label else event.labels
    labels = {label.lower() for label in put_on if starts_a_run(repository, label)}
    if not labels:
        raise IgnoredError("No label that starts a run was put on.")
    at = event.at or timezone.now()
    found = [
        each
        for each in forge.issues.labellings(event.number)
        if each.label.lower() in labels and each.by == event.sender and at - each.at <= SLACK
        if event.labelling_id in (0, each.id)
    ]
    if not found and event.label and abs(timezone.now() - at) < LAG:
        raise OutageError("The forge does not list this label yet.")
    if not found:
        raise IgnoredError(f"The forge does not say that {event.sender} put the label on just then.")
    nearest = min(found, key=lambda each: (abs(each.at - at), -each.id))
    return f"label:{nearest.id}", nearest.at
