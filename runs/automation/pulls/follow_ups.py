"""Turns a writer's review or a failed check into a follow-up.

It goes by what the forge lists and never by events, so a review is one follow-up however many events it
sent, and what is said while a run is at work is still there afterwards.
"""

from functools import cache
from itertools import accumulate

from django.db import transaction
from django.utils import timezone

from policy import UserError
from runs.audit.actors import Actor
from runs.automation.forge import is_writer
from runs.automation.protection import is_protected
from runs.automation.pulls.feedback import Remark, unused_comments, unused_failure
from runs.automation.pulls.starting import LONGEST_REQUEST, start_follow_up
from runs.automation.triggers.guards import is_bot
from runs.automation.triggers.owners import actor_for
from runs.core.errors import ConflictError, ForbiddenError
from runs.core.models import Thread
from runs.core.states import ENDED
from runs.forges.hosted import HostedForge
from runs.options import current_options
from runs.pipeline.inert import one_line
from runs.repos.automation.pulls import PullRules
from runs.repos.automation.triggers import Triggers


def follow_up(thread: Thread, forge: HostedForge) -> None:
    """For an open pull request that has just been read."""
    rules, enabled = PullRules.of(thread.repository), Triggers.of(thread.repository).enabled
    hears_people, failure = enabled and rules.follow_reviews, unused_failure(thread)
    # Switching follow-ups on must not start one for everything that was ever said.
    if not hears_people:
        Thread.objects.filter(pk=thread.pk).update(pull_heard_since=timezone.now().replace(microsecond=0))
    if failure and not (enabled and rules.follow_checks):
        use_up(thread, [failure])
        failure = None
    if thread.runs.exclude(state__in=ENDED).exists():
        return
    remarks = [*(writers_comments(thread, forge) if hears_people else ()), *filter(None, [failure])]
    if not remarks:
        return

    if thread.pull_follow_ups >= rules.max_follow_ups:
        say(thread, forge, "limit", limit_reached(rules.max_follow_ups))
        use_up(thread, remarks)
    elif is_protected(thread.repository, forge, thread.branch):
        say(thread, forge, "refused", "ForgeAI starts no follow-up, since this branch is protected.")
    elif refusal := start_for(thread, remarks):
        reason = one_line(current_options().redactor.redact(refusal), 1000)
        say(thread, forge, "refused", f"ForgeAI could not start a follow-up, and will try again. {reason}")


def writers_comments(thread: Thread, forge: HostedForge) -> list[Remark]:
    @cache
    def counts(login: str) -> bool:
        return not is_bot(login) and is_writer(thread.repository, forge, login)

    remarks = unused_comments(thread, forge)
    # So that the forge is not asked about the same stranger at every look.
    if others := [remark for remark in remarks if not counts(remark.author)]:
        use_up(thread, others)
    return [remark for remark in remarks if counts(remark.author)]


def start_for(thread: Thread, remarks: list[Remark]) -> str:
    """Returns why it could not, or "". What is not taken up waits for the next follow-up."""
    actors: dict[str, Actor] = {}
    refusal = ""
    for author in dict.fromkeys(remark.author for remark in remarks):
        try:
            actors[author] = actor_for(thread.repository, author)
        except ForbiddenError as error:
            refusal = refusal or str(error)
    if not actors:
        return refusal
    first = next(iter(actors))
    # A run has one requester, and nobody may hide behind another and then approve what they asked for.
    heard = {first, ""} & set(actors) if thread.repository.approver_not_requester else set(actors)
    taken = fitting([remark for remark in remarks if remark.author in heard])
    request = "\n\n".join(remark.text for remark in taken)
    try:
        with transaction.atomic():
            if use_up(thread, taken, follow_ups=1):
                cause = "review" if first else "check"
                start_follow_up(thread, request, cause=cause, requested_by=first, actor=actors[first])
    except ConflictError:
        # Another run was faster, and its end brings the next look.
        return ""
    except UserError as error:
        return str(error)
    return ""


def fitting(remarks: list[Remark]) -> list[Remark]:
    sizes = accumulate(len(remark.text) + 2 for remark in remarks)
    return [remark for remark, size in zip(remarks, sizes, strict=True) if size <= LONGEST_REQUEST]


@transaction.atomic
def use_up(thread: Thread, remarks: list[Remark], *, follow_ups: int = 0) -> bool:
    """False if another worker has used any of them, or has started a follow-up, since `thread` was read."""
    keys = [remark.key for remark in remarks]
    as_read = Thread.objects.filter(
        pk=thread.pk, pull_number=thread.pull_number, pull_follow_ups=thread.pull_follow_ups
    )
    stored = as_read.select_for_update(no_key=True).first()
    if stored is None or not set(keys).isdisjoint(stored.pull_feedback_used):
        return False
    used = [*stored.pull_feedback_used, *keys]
    as_read.update(pull_feedback_used=used, pull_follow_ups=stored.pull_follow_ups + follow_ups)
    return True


def limit_reached(limit: int) -> str:
    return (
        f"ForgeAI starts no more follow-ups on this pull request by itself: the limit is {limit}. "
        "An operator can ask for one in ForgeAI's console."
    )


def say(thread: Thread, forge: HostedForge, topic: str, text: str) -> None:
    forge.issues.put_comment(thread.pull_number or 0, text, key=f"follow-ups/{topic}")
