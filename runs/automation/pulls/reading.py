"""Asks the forge how one of our pull requests stands, and notes it on its thread."""

from dataclasses import replace
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from runs.core.models import Thread
from runs.forges.hosted import HostedForge
from runs.forges.records import Check, Pull
from runs.options import current_options

MOST_CHECKS = 200
LONGEST_SUMMARY = 2000
LONGEST_URL = 1000
WORST_FIRST = ("failed", "cancelled", "pending", "passed")


def read_pull(thread: Thread, forge: HostedForge) -> Pull | None:
    """Brings `thread` up to date too. None where the forge has deleted the pull request."""
    began = timezone.now()
    pull = forge.pulls.find(thread.pull_number or 0)
    facts: dict[str, object] = {"pull_state": pull.state if pull else Thread.PullState.CLOSED}
    if pull:
        facts |= {"pull_is_draft": pull.is_draft, "pull_head": pull.head_commit[:64]}
        if pull.state == "open":
            facts["branch_is_deleted"] = False
            facts["pull_checks"] = [vars(check) for check in kept(forge.pulls.checks(pull.head_commit))]
        elif pull.head_commit != thread.pull_head:
            facts["pull_checks"] = []

    with transaction.atomic():
        same = Thread.objects.select_for_update(no_key=True).filter(
            pk=thread.pk, pull_number=thread.pull_number
        )
        stored = same.first()
        # A slow reader must not undo what a later one has noted.
        if stored and (stored.pull_read_at is None or stored.pull_read_at <= began):
            # One from before an upgrade has no state yet, and learning it is no change.
            if stored.pull_state and any(getattr(stored, name) != value for name, value in facts.items()):
                facts["pull_changed_at"] = began
            same.update(**facts, pull_read_at=began, pull_problem="")
    thread.refresh_from_db()
    return pull


def kept(checks: list[Check]) -> list[Check]:
    """The worst come first, so that the cut can hide no failure."""
    redact = current_options().redactor.redact
    in_order = sorted(checks, key=lambda check: (WORST_FIRST.index(check.state), check.name))
    return [
        replace(
            check,
            name=redact(check.name)[:200],
            summary=redact(check.summary)[:LONGEST_SUMMARY],
            url=check.url if is_web_address(check.url) and redact(check.url) == check.url else "",
        )
        for check in in_order[:MOST_CHECKS]
    ]


def is_web_address(url: str) -> bool:
    try:
        is_plain = len(url) <= LONGEST_URL and url.isprintable() and " " not in url
        return is_plain and url.startswith(("http://", "https://")) and bool(urlsplit(url).hostname)
    except ValueError:
        return False
