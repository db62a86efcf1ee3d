"""Which pull requests change the same files as a run. From rows alone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from runs.automation.models import OpenPull
from runs.core.models import Revision, Run, Thread
from runs.core.pull_threads import own_pulls, pull_of
from runs.repos.automation.coordination import Coordination
from sandbox.toolchains.paths import is_lock_path

CHANGELOG = re.compile(
    r"(^|/)(change[-_]?log|changes|history|news|release[-_]?notes)(\.(md|markdown|rst|txt|adoc))?$", re.I
)


@dataclass(frozen=True)
class Overlap:
    pull: OpenPull
    paths: list[str]


def telling(paths: Iterable[str]) -> set[str]:
    """Nearly every change touches a lock file or a changelog, so those would hold up all."""
    return {path for path in paths if path and not is_lock_path(path) and not CHANGELOG.search(path)}


def paths_of(revision: Revision) -> set[str]:
    return telling(file["path"] for file in revision.evidence["files"])


def our_pulls_in_the_way(run: Run, paths: set[str]) -> dict[int, set[str]]:
    """The files in common, by the pull request's number."""
    threads = own_pulls().filter(repository=run.repository_id, pull_state=Thread.PullState.OPEN)
    published = Run.objects.filter(
        repository=run.repository_id, base=run.base, revision__branch__in=threads.values("branch")
    ).exclude(pull_request_url="")
    files: dict[str, set[str]] = defaultdict(set)
    for branch, changed in published.values_list("revision__branch", "revision__evidence__files"):
        files[branch] |= {file["path"] for file in changed}

    if own := pull_of(run):
        # Only for older ones, so that no two wait for each other; and not for what it shares already.
        threads, paths = threads.filter(pull_number__lt=own.pull_number), paths - files[own.branch]
    if run.thread_id:
        threads = threads.exclude(pk=run.thread_id)
    shared = {thread.pull_number or 0: paths & files[thread.branch] for thread in threads}
    return {number: common for number, common in shared.items() if common}


def overlaps_to_warn_of(run: Run, revision: Revision) -> list[Overlap]:
    if not Coordination.of(run.repository).overlap_queue:
        return []
    pulls = OpenPull.objects.filter(repository=run.repository_id, base=revision.base).order_by("number")
    if own := pull_of(run):
        pulls = pulls.exclude(number=own.pull_number or 0)
    paths = paths_of(revision)
    return [Overlap(pull, sorted(common)) for pull in pulls if (common := paths.intersection(pull.paths))]
