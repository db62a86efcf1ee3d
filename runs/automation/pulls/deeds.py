"""What an approver may do to a pull request, and what stands in the way. Page, action and worker all ask."""

from enum import StrEnum
from typing import Literal, get_args

from runs.core.models import Thread
from runs.repos.automation.pulls import PullRules

MergeMethod = Literal["merge", "squash", "rebase"]
MERGE_METHODS: tuple[str, ...] = get_args(MergeMethod)
JOB = "act_on_pull"


class Deed(StrEnum):
    READY = "ready"
    MERGE = "merge"
    DELETE_BRANCH = "delete-branch"


def is_allowed(deed: Deed, rules: PullRules) -> bool:
    return {
        Deed.READY: rules.allow_ready,
        Deed.MERGE: rules.allow_merge,
        Deed.DELETE_BRANCH: rules.allow_branch_deletion,
    }[deed]


def checks_state(thread: Thread) -> Literal["none", "failed", "pending", "passed"]:
    states = {check["state"] for check in thread.pull_checks}
    if not states:
        return "none"
    return "failed" if states & {"failed", "cancelled"} else "passed" if states == {"passed"} else "pending"


def obstacle(deed: Deed, thread: Thread, commit: str) -> str:
    """By what the thread says. `commit` is the head that the person saw."""
    name, state = f"Pull request #{thread.pull_number}", thread.pull_state
    if not state:
        return f"{name} has not been read from the forge yet. Try again in a moment."
    if deed == Deed.DELETE_BRANCH:
        if state == Thread.PullState.OPEN:
            return f"{name} is open. Merge or close it first."
    elif state != Thread.PullState.OPEN:
        return f"{name} is {state}."
    if commit != thread.pull_head:
        return f"The head of the pull request is now {thread.pull_head[:12]}. Look at that first."
    if deed != Deed.MERGE:
        return ""
    if thread.pull_is_draft:
        return "It is still a draft. Mark it ready first."
    return {
        "none": "No check has reported on this commit. Wait for CI, or merge it on the forge.",
        "failed": "A check has failed or was cancelled. Put that right first.",
        "pending": "A check is still running. Wait for it.",
        "passed": "",
    }[checks_state(thread)]
