"""Holds a change that touches the files of one of our open pull requests."""

import random
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from policy import OutageError, UserError, printable_path
from runs.automation.holds import hold
from runs.automation.models import Hold
from runs.automation.overlap.files import our_pulls_in_the_way, paths_of, telling
from runs.automation.overlap.open_pulls import read_open_pulls
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import move
from runs.forges.hosted import HostedForge
from runs.pipeline.context import RunContext
from runs.pipeline.stages.publishing import is_pushed
from runs.pipeline.stages.rebasing import was_pushed
from runs.repos.automation.coordination import Coordination
from runs.repos.models import Repository

UNSEEN = "The review page may not warn of every open pull request that changes the same files."
# By chance, so that two runs that gave way to each other do not meet again.
GIVE_WAY_SECONDS = (3, 12)
GIVE_WAY_TO_PAUSED = timedelta(minutes=5)


def before_verifying(context: RunContext) -> bool:
    """Before any test runs, since the evidence would be stale when the wait ends."""
    if not is_switched_on(context):
        return False
    changes = context.store.changes(context.base_tree, context.restored_tree())
    return held(context, waits_of(context.run, telling(change.path for change in changes)))


def before_reviewing(context: RunContext) -> bool:
    """Only gathers what the review page warns of."""
    if is_switched_on(context) and isinstance(forge := context.forge, HostedForge):
        try:
            if not read_open_pulls(context.repository, forge, context.run.base, context.redactor):
                context.tell(Event.Kind.NOTE, f"{UNSEEN} There are too many to read at once.")
        except (UserError, OutageError) as error:
            context.tell(Event.Kind.NOTE, f"{UNSEEN} {error}")
    return False


def before_publishing(context: RunContext) -> bool:
    """Another change may have gone out since, or be going out now."""
    run, revision = context.run, context.run.revision
    if revision is None or not is_switched_on(context):
        return False
    paths = paths_of(revision)
    # In this order: a run leaves `publishing` in the write that records its pull request.
    rival, waits = rival_of(run, paths), waits_of(run, paths)
    if not (rival or waits) or was_pushed(revision) or is_pushed(context, revision):
        return False
    if waits or rival is None:
        return held(context, waits)
    reason = f"Nothing was pushed yet: {rival} is publishing a change to the same files, and goes first."
    delay = timedelta(seconds=random.SystemRandom().uniform(*GIVE_WAY_SECONDS))
    if rival.state == State.PAUSED:
        reason, delay = f"{reason} It is paused: resume or cancel it.", GIVE_WAY_TO_PAUSED
    with context.writing() as run:
        move(run, State.PAUSED, reason=reason, resume_at=timezone.now() + delay)
    return True


def is_switched_on(context: RunContext) -> bool:
    if context.run.kind != Run.Kind.CHANGE or not context.repository.has_pull_requests:
        return False
    return Coordination.of(Repository.objects.get(pk=context.repository.pk)).overlap_queue


def waits_of(run: Run, paths: set[str]) -> dict[int, str]:
    overridden = set(
        run.holds.filter(kind=Hold.Kind.OVERLAP, overridden=True).values_list("number", flat=True)
    )
    return {
        number: "\n".join(map(printable_path, sorted(shared)))
        for number, shared in our_pulls_in_the_way(run, paths).items()
        if number not in overridden
    }


def held(context: RunContext, waits: dict[int, str]) -> bool:
    if not waits:
        return False
    pulls = " and ".join(f"pull request #{number}" for number in sorted(waits))
    reason = f"This change touches the same files as {pulls}. It goes on by itself after a merge or close."
    with context.writing() as run:
        return hold(run, Hold.Kind.OVERLAP, waits, reason)


def rival_of(run: Run, paths: set[str]) -> Run | None:
    """A run whose pull request may be open at any moment. One that stopped before its push looks again."""
    on_their_way = Q(state=State.PUBLISHING) | Q(state=State.PAUSED, left_state=State.PUBLISHING)
    others = Run.objects.filter(on_their_way, repository=run.repository_id, base=run.base).exclude(pk=run.pk)
    for other in others.select_related("revision").defer("revision__diff"):
        revision = other.revision
        if revision and paths & paths_of(revision) and (other.state != State.PAUSED or was_pushed(revision)):
            return other
    return None
