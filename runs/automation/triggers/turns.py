"""A trigger starts a run, reaches the one at work as a message, or waits its turn."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

import structlog
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policy import OutageError, UserError
from runs.audit.actors import Actor
from runs.automation.forge import hosted_forge, is_writer
from runs.automation.models import Trigger
from runs.automation.threads import find_thread
from runs.automation.triggers.assignment import assignment_for, starts_a_run
from runs.automation.triggers.forge_text import as_seen
from runs.automation.triggers.guards import IgnoredError, is_bot
from runs.automation.triggers.owners import actor_for
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import has_text_of, start_work
from runs.core.actions.talking import send_message
from runs.core.errors import ConflictError
from runs.core.events import add_event
from runs.core.models import Event, Message, Run, Thread
from runs.core.states import ENDED
from runs.core.transitions import lock_run
from runs.forges.hosted import HostedForge
from runs.options import current_options
from runs.pipeline.inert import one_line
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

MOST_WAITING = 10
RETRY_AFTER = timedelta(minutes=1)

log = structlog.get_logger()


def require_wanted(repository: Repository, forge: HostedForge, request: WorkRequest) -> None:
    """Raises IgnoredError, of which the forge hears nothing: a stranger cannot make ForgeAI write."""
    settings, login = Triggers.of(repository), request.requested_by
    if not settings.enabled:
        raise IgnoredError("Triggers are off.")
    if not ((is_bot(login) and settings.lists_bot(login)) or is_writer(repository, forge, login)):
        raise IgnoredError(f"{login} has no write access, or the token may not ask and they are not listed.")
    issue = forge.issues.find(request.number)
    if issue is None or not issue.is_open:
        raise IgnoredError(f"The {request.subject} is closed.")
    by_label = not (request.comment or request.by_opening)
    if by_label and not any(starts_a_run(repository, label) for label in issue.labels):
        raise IgnoredError("The label has been taken off again.")


def explain_refusal(forge: HostedForge, number: int, identity: str, refusal: UserError) -> None:
    why = one_line(current_options().redactor.redact(str(refusal)), 1000)
    # A token that may not comment must not hide the first refusal.
    with suppress(UserError):
        forge.issues.put_comment(number, f"ForgeAI started no run. {why}", key=f"refused:{identity}")


@transaction.atomic
def take_up(repository: Repository, identity: str, request: WorkRequest, *, comment_id: int) -> str:
    actor = actor_for(repository, request.requested_by)
    trigger = Trigger(repository=repository, identity=identity, number=request.number, comment_id=comment_id)
    thread = locked_thread(repository, request.number)
    waiting = list(Trigger.objects.filter(run__thread=thread, due_at__isnull=False)) if thread else []
    ahead = at_work(thread) or (waiting[-1].run if waiting else None)
    if ahead is None:
        trigger.run = start_work(repository, request, actor=actor)
        trigger.save()
        return f"Started run {trigger.run_id}."

    trigger.run = ahead
    assignment = assignment_for(repository, request)
    is_same_work = ahead.state not in ENDED and (ahead.role, ahead.kind) == (assignment.role, assignment.kind)
    if is_same_work and not request.comment and has_text_of(ahead, request):
        trigger.save()
        return f"Run {ahead.pk} is at work on this very text."
    if is_same_work and request.comment:
        trigger.message = passed_on(ahead, request, actor)
    if trigger.message is None and sum(not each.message_id for each in waiting) >= MOST_WAITING:
        raise UserError(f"{MOST_WAITING} requests wait for run {ahead.pk} already. Ask again after it.")
    trigger.request, trigger.due_at = asdict(request), timezone.now()
    trigger.save()
    if trigger.message:
        return f"Sent to run {ahead.pk} as a message."
    note(ahead, f"{request.requested_by} asked for more on {request.subject}. That starts after this run.")
    return f"Waits for run {ahead.pk} to end."


def locked_thread(repository: Repository, number: int) -> Thread | None:
    thread = find_thread(repository, number)
    # The run first, as a worker does that records its pull request.
    if run := at_work(thread):
        lock_run(run.pk)
    return thread and Thread.objects.select_for_update(no_key=True).get(pk=thread.pk)


def at_work(thread: Thread | None) -> Run | None:
    return thread.runs.exclude(state__in=ENDED).first() if thread else None


def passed_on(run: Run, request: WorkRequest, actor: Actor) -> Message | None:
    """None where no agent would read it, or the run is somebody else's, who might then approve it."""
    text = f"{request.requested_by} wrote on {request.subject}:\n{as_seen(request.comment)}"
    try:
        return send_message(run.pk, text, actor=actor)
    except UserError:
        return None


@transaction.atomic
def note(run: Run, text: str) -> None:
    add_event(lock_run(run.pk), Event.Kind.NOTE, text)


def whose_turn() -> QuerySet[Trigger]:
    return Trigger.objects.filter(due_at__lte=timezone.now(), run__state__in=ENDED)


def give_turns(repository: Repository) -> None:
    for trigger in whose_turn().filter(repository=repository).order_by("pk"):
        # The wait also keeps a fault from being met again every second.
        row = Trigger.objects.filter(pk=trigger.pk)
        row.update(due_at=timezone.now() + RETRY_AFTER)
        earlier = Trigger.objects.filter(run=trigger.run_id, pk__lt=trigger.pk, due_at__isnull=False)
        if earlier.exists():
            continue
        try:
            if not (trigger.message and trigger.message.delivered_to):
                give_turn(repository, trigger)
        except OutageError as outage:
            log.warning("a trigger must wait longer", trigger=trigger.pk, error=str(outage))
            continue
        except ConflictError:
            row.update(run=at_work(trigger.run.thread) or trigger.run, due_at=timezone.now())
            continue
        except (IgnoredError, UserError) as reason:
            note(trigger.run, f"A request that waited for this run started nothing. {reason}")
        row.update(request=None, due_at=None)


def give_turn(repository: Repository, trigger: Trigger) -> None:
    stored = trigger.request or {}
    request = WorkRequest(**stored | {"labels": tuple(stored["labels"])})
    forge = hosted_forge(repository)
    require_wanted(repository, forge, request)
    try:
        with transaction.atomic():
            row = Trigger.objects.filter(pk=trigger.pk)
            if row.exclude(due_at=None).update(request=None, due_at=None, message=None):
                actor = actor_for(repository, request.requested_by)
                row.update(run=start_work(repository, request, actor=actor))
    except UserError as refusal:
        if not isinstance(refusal, ConflictError):
            explain_refusal(forge, request.number, trigger.identity, refusal)
        raise
