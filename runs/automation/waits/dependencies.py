"""Which of an issue's dependencies are still open, and whether they form a cycle."""

from collections import deque
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from runs.automation.models import Hold, Trigger
from runs.automation.waits.depends_on import LONGEST_TEXT, MOST_DEPENDENCIES, Dependencies, dependencies_in
from runs.core.models import Run, Thread
from runs.forges.hosted import HostedForge
from runs.forges.records import Issue
from runs.repos.models import Repository

# In the search for a cycle: from one issue, and in one look at a repository.
MOST_FOLLOWED, MOST_READ = 100, 300
WAY_OUT = "or have an approver override the wait."
MISSING = f"The repository has no such issue or pull request. Correct the number, {WAY_OUT}"
ELSEWHERE = (
    "It names an issue in another repository, and ForgeAI reads none but this one. "
    f"Take it off the list when it is done, {WAY_OUT}"
)
UNREADABLE = (
    f"ForgeAI reads up to {MOST_DEPENDENCIES} dependencies in {LONGEST_TEXT:,} characters, and each must be "
    f"a number that an issue can have. Correct the text, {WAY_OUT}"
)
MERGED_BUT_OPEN = (
    "Its pull request is merged, but the issue is open: a forge closes it only on a merge into the default "
    "branch. Close it once the change is there."
)


@dataclass(frozen=True)
class Wait:
    """See `Hold` for both."""

    detail: str = ""
    remark: str = ""


class IssueGraph:
    """Reads each issue at most once."""

    def __init__(self, repository: Repository, forge: HostedForge) -> None:
        self.repository, self.forge = repository, forge
        self.issues: dict[int, Issue | None] = {}
        self.parsed: dict[int, Dependencies] = {}

    def issue(self, number: int) -> Issue | None:
        if number not in self.issues:
            self.issues[number] = self.forge.issues.find(number)
        return self.issues[number]

    def needs_of(self, number: int) -> Dependencies:
        """A closed issue waits for nothing."""
        if number not in self.parsed:
            issue = self.issue(number)
            text = issue.body if issue and issue.is_open else ""
            self.parsed[number] = dependencies_in(text, self.repository.source)
        return self.parsed[number]

    def add_comment_of(self, run: Run, number: int) -> None:
        """The comment that started a run counts too, as it reads now."""
        first = Trigger.objects.filter(run=run, message=None, due_at=None).order_by("pk").first()
        if not (first and first.comment_id):
            return
        text = next(
            (each.body for each in self.forge.issues.comments(number) if each.id == first.comment_id), ""
        )
        more, needs = dependencies_in(text, self.repository.source), self.needs_of(number)
        needs.numbers |= more.numbers
        needs.elsewhere |= more.elsewhere
        needs.is_unreadable |= more.is_unreadable

    def waits_of(self, number: int) -> dict[int, Wait]:
        needs, waits = self.needs_of(number), {}
        if needs.is_unreadable or needs.elsewhere:
            named = ", ".join(sorted(needs.elsewhere)[:MOST_DEPENDENCIES])
            waits[Hold.NO_NUMBER] = Wait(named, UNREADABLE if needs.is_unreadable else ELSEWHERE)
        for needed in sorted(needs.numbers):
            issue = self.issue(needed)
            if issue is None:
                waits[needed] = Wait(remark=MISSING)
            elif issue.is_open:
                waits[needed] = Wait(issue.title, self.remark_on(needed))
        return waits

    def remark_on(self, number: int) -> str:
        if cycle := self.cycle_from(number):
            path = " → ".join(f"#{each}" for each in cycle)
            return f"The dependencies form a cycle: {path}. Take one of them out, {WAY_OUT}"
        merged = self.repository.threads.filter(issue_number=number, pull_state=Thread.PullState.MERGED)
        return MERGED_BUT_OPEN if merged.exists() else ""

    def cycle_from(self, start: int) -> list[int]:
        """Each depends on the next, and the last is the first. Empty if none is in reach."""
        graph: dict[int, list[int]] = {}
        ahead = deque([start])
        while ahead and len(graph) < MOST_FOLLOWED:
            number = ahead.popleft()
            if number not in graph and (number in self.issues or len(self.issues) < MOST_READ):
                graph[number] = sorted(self.needs_of(number).numbers)
                ahead.extend(graph[number])
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            ring: list[int] = error.args[1][:0:-1]
            lowest = ring.index(min(ring))
            return [*ring[lowest:], *ring[: lowest + 1]]
        return []
