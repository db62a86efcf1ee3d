"""The pull request that a run opened or adds to."""

from datetime import datetime
from typing import Self

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel

from forgeai.accounts.middleware import actor_of
from forgeai.api.run_routes import answer_with
from forgeai.api.schemas import Request, RunAnswer
from runs.automation.pulls import actions
from runs.automation.pulls.deeds import Deed, MergeMethod, checks_state
from runs.core import selectors
from runs.core.models import Thread

router = Router(tags=["pull requests"])
PATH = "/runs/{int:run_id}/pull"


class FollowUp(Request):
    task: str


class ShownHead(Request):
    commit: str


class Merge(ShownHead):
    method: MergeMethod = "merge"


class CheckAnswer(BaseModel):
    name: str
    state: str
    summary: str
    url: str | None


class PullAnswer(BaseModel):
    number: int
    state: str | None
    draft: bool
    branch: str
    branch_deleted: bool
    commit: str
    checks_state: str
    checks: list[CheckAnswer]
    follow_ups: int
    read_at: datetime | None
    problem: str | None

    @classmethod
    def of(cls, thread: Thread) -> Self:
        return cls(
            number=thread.pull_number or 0,
            state=thread.pull_state or None,
            draft=thread.pull_is_draft,
            branch=thread.branch,
            branch_deleted=thread.branch_is_deleted,
            commit=thread.pull_head,
            checks_state=checks_state(thread),
            checks=[CheckAnswer(**check | {"url": check["url"] or None}) for check in thread.pull_checks],
            follow_ups=thread.pull_follow_ups,
            read_at=thread.pull_read_at,
            problem=thread.pull_problem or None,
        )


@router.get(PATH, response=PullAnswer)
def get_pull(request: HttpRequest, run_id: int) -> PullAnswer:
    return PullAnswer.of(actions.get_pull(selectors.get_run(actor_of(request), run_id)))


@router.post(f"{PATH}/refresh", response={202: PullAnswer})
def refresh_pull(request: HttpRequest, run_id: int) -> Status[PullAnswer]:
    return Status(202, PullAnswer.of(actions.refresh_pull(run_id, actor=actor_of(request))))


@router.post(f"{PATH}/follow-up", response={201: RunAnswer})
def follow_up(request: HttpRequest, run_id: int, body: FollowUp) -> Status[RunAnswer]:
    run = actions.ask_for_follow_up(run_id, body.task, actor=actor_of(request))
    return Status(201, answer_with(request, run))


@router.post(f"{PATH}/ready", response=PullAnswer)
def mark_ready(request: HttpRequest, run_id: int, body: ShownHead) -> PullAnswer:
    return PullAnswer.of(actions.act_on_pull(run_id, Deed.READY, commit=body.commit, actor=actor_of(request)))


@router.post(f"{PATH}/merge", response=PullAnswer)
def merge(request: HttpRequest, run_id: int, body: Merge) -> PullAnswer:
    actor = actor_of(request)
    return PullAnswer.of(
        actions.act_on_pull(run_id, Deed.MERGE, commit=body.commit, method=body.method, actor=actor)
    )


@router.post(f"{PATH}/delete-branch", response=PullAnswer)
def delete_branch(request: HttpRequest, run_id: int, body: ShownHead) -> PullAnswer:
    actor = actor_of(request)
    return PullAnswer.of(actions.act_on_pull(run_id, Deed.DELETE_BRANCH, commit=body.commit, actor=actor))
