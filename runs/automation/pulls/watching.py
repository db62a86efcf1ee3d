"""Keeps what we know of our pull requests true. An event only brings the next look forward."""

from datetime import datetime, timedelta

import structlog
from django.db.models import Q
from django.utils import timezone

from policy import OutageError, UserError
from runs.automation.events import EventKind, ForgeEvent
from runs.automation.forge import hosted_forge
from runs.automation.pulls.follow_ups import follow_up
from runs.automation.pulls.reading import read_pull
from runs.core.models import Thread
from runs.core.pull_threads import own_pulls
from runs.options import current_options
from runs.repos.models import Repository

log = structlog.get_logger()

SOONEST = timedelta(minutes=1)
LATEST = timedelta(hours=1)
# If the worker dies, another looks after this long.
CLAIM = timedelta(minutes=2)
LOOKS_A_ROUND = 10


def notice_event(repository: Repository, event: ForgeEvent) -> None:
    pulls = own_pulls().filter(repository=repository)
    if event.kind == EventKind.CHECKED:
        is_open = Q(pull_state=Thread.PullState.OPEN)
        pulls = pulls.filter(is_open, Q(pull_head=event.commit) | Q(pull_number=event.number))
    else:
        pulls = pulls.filter(pull_number=event.number)
    pulls.update(pull_due_at=timezone.now())


def watch_pulls() -> None:
    due = Thread.objects.filter(pull_due_at__lte=timezone.now()).order_by("pull_due_at")
    for thread_id, due_at in list(due.values_list("pk", "pull_due_at")[:LOOKS_A_ROUND]):
        claim = timezone.now() + CLAIM
        if Thread.objects.filter(pk=thread_id, pull_due_at=due_at).update(pull_due_at=claim):
            next_look = look(Thread.objects.select_related("repository").get(pk=thread_id))
            # An event that came meanwhile has asked for another look.
            Thread.objects.filter(pk=thread_id, pull_due_at=claim).update(pull_due_at=next_look)


def look(thread: Thread) -> datetime | None:
    """Returns when to look again."""
    try:
        forge = hosted_forge(thread.repository)
        read_pull(thread, forge)
        if thread.pull_state == Thread.PullState.OPEN:
            follow_up(thread, forge)
    except (OutageError, UserError) as error:
        return put_off(thread, error)
    return timezone.now() + pause_for(thread) if thread.pull_state == Thread.PullState.OPEN else None


def pause_for(thread: Thread) -> timedelta:
    """A sixth of the time for which nothing has happened."""
    return min(max((timezone.now() - thread.pull_changed_at) / 6, SOONEST), LATEST)


def put_off(thread: Thread, error: OutageError | UserError) -> datetime:
    problem = current_options().redactor.redact(str(error))
    log.warning("could not read a pull request", thread=thread.pk, cause=problem)
    Thread.objects.filter(pk=thread.pk).update(pull_problem=problem)
    if isinstance(error, UserError):
        return timezone.now() + pause_for(thread)
    # The repository's other pull requests would meet the same outage or rate limit.
    until = timezone.now() + max(timedelta(seconds=error.retry_after or 0), SOONEST)
    Thread.objects.filter(repository=thread.repository_id, pull_due_at__lt=until).update(pull_due_at=until)
    return until
