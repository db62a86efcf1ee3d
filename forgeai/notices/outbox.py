"""A worker's chore: finds runs that need somebody, and tells them. It never holds a run up."""

from datetime import timedelta

import structlog
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from forgeai.accounts.models import User
from forgeai.notices import channels
from forgeai.notices.models import Notice, Occasion
from forgeai.notices.wording import NEEDS, Wording
from policy import OutageError
from runs.automation.models.proposals import UNDECIDED, Proposal
from runs.automation.proposals.actions import awaiting_decision
from runs.core.events import add_event
from runs.core.inbox import waits_for
from runs.core.models import Event, Run
from runs.core.selectors import visible_runs
from runs.core.states import State
from runs.core.transitions import lock_run

# Switching notices on must not tell of every run that ever failed.
NEWS_FOR = timedelta(days=1)
# After each attempt. The first outlasts a send, so that it also serves as that worker's claim.
RETRY_MINUTES = (2, 5, 15, 60, 60)
BATCH = 50

log = structlog.get_logger()


def send_notices() -> None:
    if not channels.configured().smtp_url and not channels.configured().slack_webhook_url:
        return
    recent = timezone.now() - NEWS_FOR
    Occasion.objects.filter(since__lt=recent - NEWS_FOR).delete()
    told = Occasion.objects.filter(run=OuterRef("pk"), since=OuterRef("state_since"))
    for run in needy_runs().filter(state_since__gt=recent).exclude(Exists(told))[:BATCH]:
        address_notices(run)
    for notice in Notice.objects.filter(due_at__lte=timezone.now()).order_by("due_at")[:BATCH]:
        deliver(notice)


def needy_runs() -> QuerySet[Run]:
    proposing = Exists(Proposal.objects.filter(run=OuterRef("pk"), status__in=UNDECIDED))
    runs = Run.objects.filter(state__in=NEEDS, resume_at=None, kind__in=(Run.Kind.CHANGE, Run.Kind.ANSWER))
    return runs.filter(~Q(state=State.COMPLETED) | proposing)


def address_notices(run: Run) -> None:
    people = User.objects.exclude(email="") if channels.configured().smtp_url else User.objects.none()
    recipients: list[User | None] = [person for person in people if is_concerned(person, run)]
    if channels.configured().slack_webhook_url:
        recipients.append(None)
    with transaction.atomic():
        occasion, is_new = Occasion.objects.get_or_create(run=run, since=run.state_since)
        if is_new:
            Notice.objects.bulk_create(Notice(occasion=occasion, recipient=person) for person in recipients)


def is_concerned(person: User, run: Run) -> bool:
    if not (person.is_active and person.wants_notices and person.email):
        return False
    actor = person.as_actor()
    seen = visible_runs(actor).filter(pk=run.pk)
    if run.state == State.COMPLETED:
        return awaiting_decision(actor, seen).exists()
    return (
        seen.filter(owner=person) if run.state == State.FAILED else seen.filter(waits_for(actor))
    ).exists()


def deliver(notice: Notice) -> None:
    row = Notice.objects.filter(pk=notice.pk)
    retry_at = timezone.now() + timedelta(minutes=RETRY_MINUTES[min(notice.attempts, len(RETRY_MINUTES) - 1)])
    if not row.filter(attempts=notice.attempts).update(attempts=notice.attempts + 1, due_at=retry_at):
        return
    run, person = notice.occasion.run, notice.recipient
    # By now somebody may have decided, or the recipient may have lost their access.
    is_needy = run.state_since == notice.occasion.since and needy_runs().filter(pk=run.pk).exists()
    if is_needy and (person is None or is_concerned(person, run)):
        try:
            if person:
                channels.send_mail(person.email, Wording.of(run))
            else:
                channels.send_to_chat(Wording.of(run))
        except OutageError as error:
            log.warning("a notice was not delivered", run=run.pk, error=str(error))
            if notice.attempts + 1 < len(RETRY_MINUTES):
                return
            give_up(run, person)
    row.delete()


@transaction.atomic
def give_up(run: Run, person: User | None) -> None:
    what = f"The e-mail to {person.username}" if person else "The chat notice"
    text = f"{what} could not be delivered. An admin finds the cause with `forgeai notices test`."
    add_event(lock_run(run.pk), Event.Kind.NOTE, text)
