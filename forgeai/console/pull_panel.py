"""A run's pull request as one person sees it."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from runs.audit.actors import Actor, Role
from runs.automation.pulls.deeds import Deed, checks_state, is_allowed, obstacle
from runs.core.models import Run, Thread
from runs.core.permissions import may_decide
from runs.core.pull_threads import published_runs
from runs.core.states import ENDED
from runs.repos.automation.pulls import PullRules

TONES = {"open": "busy", "merged": "good", "passed": "good", "failed": "bad", "pending": "warn"}
CHECK_WORDS = {"none": "None reported", "failed": "Not passed", "pending": "Running", "passed": "Passed"}


@dataclass
class PullPanel:
    thread: Thread
    run: Run
    actor: Actor

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        rows = published_runs(self.thread).values("pk", "pull_request_url", "revision__commit")
        return [dict(row) for row in rows]

    @property
    def url(self) -> str:
        return self.runs[0]["pull_request_url"] if self.runs else ""

    @property
    def is_open(self) -> bool:
        return self.thread.pull_state == Thread.PullState.OPEN

    @property
    def state(self) -> tuple[str, str]:
        """Its words and its tone."""
        if self.is_open and self.thread.pull_is_draft:
            return "Draft", "plain"
        state = self.thread.pull_state
        return state.capitalize() or "Not read yet", TONES.get(state, "plain")

    @property
    def checks_summary(self) -> tuple[str, str]:
        state = checks_state(self.thread)
        return CHECK_WORDS[state], TONES.get(state, "plain")

    @property
    def checks(self) -> list[dict[str, str]]:
        return [check | {"tone": TONES.get(check["state"], "plain")} for check in self.thread.pull_checks]

    @property
    def head_is_ours(self) -> bool:
        return any(run["revision__commit"] == self.thread.pull_head for run in self.runs)

    @cached_property
    def run_at_work(self) -> int | None:
        return self.thread.runs.exclude(state__in=ENDED).values_list("pk", flat=True).first()

    @property
    def may_refresh(self) -> bool:
        return self.actor.is_at_least(Role.OPERATOR)

    @property
    def may_follow_up(self) -> bool:
        return self.may_refresh and self.is_open and not self.run_at_work

    def offers(self, deed: Deed) -> bool:
        return may_decide(self.actor) and is_allowed(deed, PullRules.of(self.run.repository))

    @property
    def may_mark_ready(self) -> bool:
        return self.offers(Deed.READY) and self.is_open and self.thread.pull_is_draft

    @property
    def may_merge(self) -> bool:
        return self.offers(Deed.MERGE) and self.is_open

    @property
    def merge_obstacle(self) -> str:
        return obstacle(Deed.MERGE, self.thread, self.thread.pull_head)

    @property
    def may_delete_branch(self) -> bool:
        is_over = not obstacle(Deed.DELETE_BRANCH, self.thread, self.thread.pull_head)
        return self.offers(Deed.DELETE_BRANCH) and is_over and not self.thread.branch_is_deleted

    @property
    def mark(self) -> str:
        """Changes whenever the panel would."""
        thread = self.thread
        shown = thread.pull_read_at, thread.pull_problem, thread.branch_is_deleted, thread.pull_head
        return str(zlib.crc32(repr((shown, self.state, self.run_at_work)).encode()))
