"""Removes what is old enough, a little at a time. Never the audit log, revisions, approvals or spend."""

import shutil
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from forgeai.notices.models import Occasion
from forgeai.notices.outbox import NEWS_FOR
from runs.audit import log as audit
from runs.audit.actors import WORKER, Actor
from runs.chat.actions.turns import close_idle_chats
from runs.chat.models import Card
from runs.core.events import add_event
from runs.core.models import Attachment, Event, Run, Turn, random_key
from runs.core.states import ENDED, State
from runs.core.transitions import lock_run
from runs.options import current_options
from runs.repos.models import Repository

BATCH = 200
# Lets other writers in: SQLite has one at a time.
BREATH_SECONDS = 0.02
TRANSCRIPT_KINDS = (Event.Kind.MESSAGE, Event.Kind.TOOL, Event.Kind.OUTPUT)
CHAT_KINDS = (Event.Kind.USER, Event.Kind.REPLY, Event.Kind.CARD, Event.Kind.CARD_UPDATE)
PRUNED = (
    "The transcript was removed, since the run ended over {days:,} days ago: what the agents said and did, "
    "the containers' output and any attachments. Revisions, evidence, decisions and costs remain."
)
LEAVING = ".pruned-"


def prune_database() -> None:
    prune_transcripts(actor=WORKER)
    prune_expired(actor=WORKER)


def prune_disk() -> None:
    prune_git_stores(actor=WORKER)


def days_ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)


def transcript_of(run: Any) -> list[QuerySet[Any]]:
    return [
        Turn.objects.filter(run=run),
        Event.objects.filter(run=run, kind__in=TRANSCRIPT_KINDS + CHAT_KINDS),
        Card.objects.filter(chat_id=run),
        Attachment.objects.filter(run=run),
    ]


def prune_transcripts(*, actor: Actor, dry_run: bool = False) -> int:
    if not (days := settings.FORGEAI_BACKUP.keep_transcripts_days):
        return 0
    if not dry_run:
        close_idle_chats(days_ago(days), actor=actor)
    has_any = Q(*map(Exists, transcript_of(OuterRef("pk"))), _connector=Q.OR)
    due = Run.objects.filter(has_any, state__in=ENDED, state_since__lt=days_ago(days))
    run_ids = list(due.order_by("pk").values_list("pk", flat=True))
    for run_id in () if dry_run else run_ids:
        # Told first, so that a process killed halfway leaves no gap unexplained. The next round finishes.
        tell_of_pruning(run_id, days, actor)
        for rows in transcript_of(run_id):
            delete_in_batches(rows)
    return len(run_ids)


@transaction.atomic
def tell_of_pruning(run_id: int, days: int, actor: Actor) -> None:
    run = lock_run(run_id)
    if run.events.filter(kind=Event.Kind.NOTE, data__pruned=True).exists():
        return
    # The review page reads single tests' results from those that evidence names.
    evidence = run.revisions.values_list("evidence", flat=True)
    named = {suite["tree"] for one in evidence for suite in one.get("measurements", ())}
    run.measurements.exclude(tree__in=named).only("pk").delete()
    add_event(run, Event.Kind.NOTE, PRUNED.format(days=days), pruned=True)
    audit.record("transcript.pruned", actor=actor, target=str(run), run_id=run.pk, kept_days=days)


def delete_in_batches(rows: QuerySet[Any]) -> int:
    count = 0
    while batch := list(rows.values_list("pk", flat=True)[:BATCH]):
        rows.filter(pk__in=batch).only("pk").delete()
        count += len(batch)
        time.sleep(BREATH_SECONDS)
    return count


def prune_expired(*, actor: Actor, dry_run: bool = False) -> int:
    now = timezone.now()
    expired: dict[str, QuerySet[Any]] = {
        "sessions": Session.objects.filter(expire_date__lt=now),
        "notices": Occasion.objects.filter(since__lt=now - 2 * NEWS_FOR),
    }
    counts = {name: rows.count() if dry_run else delete_in_batches(rows) for name, rows in expired.items()}
    if any(counts.values()) and not dry_run:
        audit.record("expired.pruned", actor=actor, target="sessions and notices", removed=counts)
    return sum(counts.values())


def prune_git_stores(*, actor: Actor, dry_run: bool = False) -> int:
    """On this machine's disk. The next run on the repository fetches it again."""
    if not (days := settings.FORGEAI_BACKUP.keep_git_stores_days):
        return 0
    folder, count = current_options().data_dir / "git", 0
    for store in stores_unfetched_since(folder, days_ago(days)):
        with transaction.atomic():
            # No run can start on a locked repository.
            Repository.objects.select_for_update().filter(pk=store.stem).first()
            idle_chat = Q(kind=Run.Kind.CHAT, state=State.AWAITING_INPUT)
            needing = ~(Q(state__in=ENDED) | idle_chat) | Q(state_since__gte=days_ago(days))
            if Run.objects.filter(needing, repository=int(store.stem)).exists() or not store.exists():
                continue
            count += 1
            if dry_run:
                continue
            store.rename(folder / f"{LEAVING}{random_key()}")
        # Only now: a run that starts holds the audit log's lock while it waits for the repository's.
        audit.record("git_store.pruned", actor=actor, target=f"repository {store.stem}", idle_days=days)
    for leaving in () if dry_run else folder.glob(f"{LEAVING}*"):
        shutil.rmtree(leaving, ignore_errors=True)
    return count


def stores_unfetched_since(folder: Path, moment: datetime) -> Iterator[Path]:
    for store in sorted(folder.glob("*.git")):
        try:
            touched = max(path.stat().st_mtime for path in (store, *store.iterdir()))
        except FileNotFoundError:
            continue
        if store.stem.isdecimal() and touched < moment.timestamp():
            yield store
