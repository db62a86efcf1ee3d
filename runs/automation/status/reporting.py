"""A worker's chore: brings the forge's status of each thread in line with its latest run."""

from datetime import timedelta
from functools import partial

import structlog
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from policy import OutageError, UserError
from runs.automation.models import StatusReport
from runs.automation.status.telling import Telling
from runs.automation.triggers.turns import note
from runs.core.models import Run
from runs.core.states import ENDED, State
from runs.options import current_options
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

# Well above the time of the few calls between two renewals.
CLAIM = timedelta(minutes=3)
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
# Half of what GitHub allows, which leaves room for pull requests and proposals.
MOST_WRITES_A_MINUTE = 40
LONGEST_WAIT_SECONDS = 900
MOST_REFUSALS = 8
REPORTS_A_ROUND = 20

log = structlog.get_logger()


class ClaimLostError(Exception):
    pass


def report_status() -> None:
    for thread_id in list(due().order_by("due_at").values_list("pk", flat=True)[:REPORTS_A_ROUND]):
        report = due().select_related("thread__repository").filter(pk=thread_id).first()
        try:
            if report:
                attempt(report)
        except ClaimLostError:
            continue
        except Exception:
            log.exception("a status report failed, and will be tried again", thread=thread_id)


def due() -> QuerySet[StatusReport]:
    now = timezone.now()
    live = StatusReport.objects.filter(due_at__isnull=False, claimed_until__lte=now)
    return live.filter(Q(due_at__lte=now) | ~Q(told_of=F("run__state_since")))


def store(report: StatusReport, **fields: object) -> None:
    fields.setdefault("claimed_until", timezone.now() + CLAIM)
    if not StatusReport.objects.filter(pk=report.pk, claimed_until=report.claimed_until).update(**fields):
        raise ClaimLostError
    for name, value in fields.items():
        setattr(report, name, value)


def attempt(report: StatusReport) -> None:
    repository = report.thread.repository
    if repository.kind == Repository.Kind.GITHUB and recent_writes_to_github() >= MOST_WRITES_A_MINUTE:
        store(report, claimed_until=timezone.now() + MINUTE / 4)
        return
    store(report)
    run = (
        Run.objects.select_related("repository", "thread", "revision")
        .defer("revision__diff")
        .get(pk=report.run_id)
    )
    try:
        if Triggers.of(repository).status:
            Telling(report, run, partial(store, report)).tell()
    except (OutageError, UserError) as error:
        if isinstance(error, OutageError) or report.failures < MOST_REFUSALS:
            put_off(report, run, error)
            return
    # A blocked run's holds can change while its state does not.
    next_look = (
        None if run.state in ENDED else timezone.now() + (MINUTE if run.state == State.BLOCKED else HOUR)
    )
    # A new run or trigger that came meanwhile has asked for another report.
    StatusReport.objects.filter(pk=report.pk, due_at=report.due_at).update(due_at=next_look)
    store(report, told_of=run.state_since, failures=0, claimed_until=timezone.now())


def recent_writes_to_github() -> int:
    since = timezone.now() - MINUTE
    reports = StatusReport.objects.filter(wrote_at__gt=since, thread__repository__kind=Repository.Kind.GITHUB)
    return sum(at > since.timestamp() for writes in reports.values_list("writes", flat=True) for at in writes)


def put_off(report: StatusReport, run: Run, error: OutageError | UserError) -> None:
    cause = current_options().redactor.redact(str(error))
    log.warning("could not report a run's status", run=run.pk, cause=cause)
    asked = (error.retry_after or 0) if isinstance(error, OutageError) else 0
    now = timezone.now()
    until = now + timedelta(seconds=max(asked, min(10 * 2 ** min(report.failures, 10), LONGEST_WAIT_SECONDS)))
    store(report, failures=report.failures + 1, claimed_until=until)
    if isinstance(error, OutageError):
        # The repository's other threads would meet the same outage or rate limit.
        others = StatusReport.objects.filter(thread__repository=run.repository_id, due_at__isnull=False)
        others.filter(claimed_until__lte=now).update(claimed_until=until)
    elif report.failures == 1:
        note(run, f"The status could not be shown on {report.thread}. {cause}")
