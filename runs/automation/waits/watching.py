"""A worker's chore: looks at the issues that runs wait for. An event only brings the next look forward."""

from datetime import datetime, timedelta

import structlog
from django.utils import timezone

from policy import OutageError, UserError
from runs.automation.events import EventKind, ForgeEvent
from runs.automation.holds import holds_in_force
from runs.automation.models import Hold, Watch
from runs.automation.waits import scaffold
from runs.automation.waits.holding import KINDS, Survey, issue_of, review_holds
from runs.core.models import Run
from runs.options import current_options
from runs.repos.models import Repository

SOONEST = timedelta(minutes=1)
# So that polling reads at most 600 issues an hour in a repository.
FOR_EACH_READ = timedelta(seconds=6)
# If the worker dies, another looks after this long.
CLAIM = timedelta(minutes=3)

log = structlog.get_logger()


class ClaimLostError(Exception):
    pass


def notice_change(repository: Repository, event: ForgeEvent) -> None:
    if event.kind not in (EventKind.CHANGED, EventKind.OPENED):
        return
    waiting = Watch.objects.filter(repository=repository).exclude(due_at=None)
    if watch := waiting.first():
        is_new_code = event.is_push and event.branch == repository.default_branch
        if is_new_code or not watch.watched or event.number in watch.watched:
            waiting.update(due_at=timezone.now())


def watch_waits() -> None:
    now = timezone.now()
    for watch in list(Watch.objects.filter(due_at__lte=now, claimed_until__lte=now).order_by("due_at")):
        try:
            Look(watch).take()
        except ClaimLostError:
            continue
        except Exception:
            log.exception("a look at waiting runs failed, and will be tried again", repository=watch.pk)


class Look:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch

    def claim_until(self, until: datetime, **fields: object) -> None:
        ours = Watch.objects.filter(pk=self.watch.pk, claimed_until=self.watch.claimed_until)
        if not ours.update(claimed_until=until, **fields):
            raise ClaimLostError
        self.watch.claimed_until = until

    def take(self) -> None:
        self.claim_until(timezone.now() + CLAIM, watched=[])
        survey = Survey(self.watch.pk)
        try:
            self.review(survey)
        except (OutageError, UserError) as error:
            asked = (error.retry_after or 0) if isinstance(error, OutageError) else 0
            problem = current_options().redactor.redact(str(error))
            log.warning(
                "could not look at the issues that runs wait for", repository=self.watch.pk, cause=problem
            )
            self.claim_until(timezone.now() + max(timedelta(seconds=asked), SOONEST), problem=problem)
            return
        read, next_look = [], None
        if self.held_runs():
            read = sorted(survey.graph.issues)
            next_look = timezone.now() + max(FOR_EACH_READ * len(read), SOONEST)
        # An event or a new hold that came meanwhile has asked for another look.
        Watch.objects.filter(pk=self.watch.pk, due_at=self.watch.due_at).update(
            due_at=next_look, watched=read
        )
        self.claim_until(timezone.now(), problem="")

    def review(self, survey: Survey) -> None:
        self.review_each(survey)
        unnumbered = self.held_runs(kind=Hold.Kind.SCAFFOLD, number=Hold.NO_NUMBER)
        if unnumbered:
            self.claim_until(timezone.now() + CLAIM)
            scaffold.open_scaffold(survey.graph, unnumbered)
            self.review_each(survey)

    def review_each(self, survey: Survey) -> None:
        for run in self.held_runs():
            self.claim_until(timezone.now() + CLAIM)
            review_holds(run, survey)

    def held_runs(self, **only: object) -> list[Run]:
        holds = holds_in_force().filter(run__repository=self.watch.pk, kind__in=KINDS, **only)
        runs = Run.objects.filter(pk__in=holds.values("run")).select_related("thread", "owner")
        return [run for run in runs.order_by("pk") if issue_of(run)]
