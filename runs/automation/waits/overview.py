"""What waits for what in a repository, from rows alone."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from runs.automation.holds import holds_in_force
from runs.automation.models import Hold, Watch
from runs.core.models import Run
from runs.core.states import State
from runs.repos.models import Repository


@dataclass(frozen=True)
class Awaited:
    hold: Hold
    # The latest on the issue or pull request that is waited for.
    run: Run | None


@dataclass(frozen=True)
class Waiting:
    run: Run
    awaited: list[Awaited]


def blocked_runs(repository: Repository) -> QuerySet[Run]:
    return repository.runs.filter(state=State.BLOCKED).select_related("thread")


def with_their_waits(repository: Repository, runs: list[Run]) -> list[Waiting]:
    holds = list(holds_in_force().filter(run__in=runs).order_by("kind", "number"))
    numbers = {hold.number for hold in holds}
    named = Q(thread__issue_number__in=numbers) | Q(thread__pull_number__in=numbers)
    latest = {
        number: run
        for run in repository.runs.filter(named).select_related("thread").order_by("pk")
        if run.thread
        for number in (run.thread.issue_number, run.thread.pull_number)
    }
    return [
        Waiting(run, [Awaited(hold, latest.get(hold.number)) for hold in holds if hold.run_id == run.pk])
        for run in runs
    ]


def problem_in_looking(repository: Repository) -> str:
    watch = Watch.objects.filter(repository=repository).first()
    return watch.problem if watch else ""
