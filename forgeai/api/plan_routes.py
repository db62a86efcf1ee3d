from typing import Annotated

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from forgeai.accounts.middleware import actor_of
from forgeai.api.schemas import Id, Request, Row, RunAnswer
from runs.core.errors import ConflictError
from runs.core.selectors import get_run
from runs.plans import actions
from runs.plans.files import Mark
from runs.plans.selectors import checklist_of

router = Router(tags=["plans"])


class TaskAnswer(Row):
    line: int
    depth: int
    title: str
    details: str
    state: Mark
    mark: str
    note: str
    is_skipped: bool


class ChecklistAnswer(BaseModel):
    path: str
    tasks: list[TaskAnswer]
    notes: list[str]


class Skip(Request):
    line: Id | None = None
    rest: Annotated[bool, Field(strict=True)] = False


@router.get("/runs/{int:run_id}/plan", response=ChecklistAnswer)
def get_checklist(request: HttpRequest, run_id: int) -> ChecklistAnswer:
    if (checklist := checklist_of(get_run(actor_of(request), run_id))) is None:
        raise ConflictError(f"Run {run_id} has no plan file, or no worker has read it yet.")
    tasks = [TaskAnswer.model_validate(item) for item in checklist.items.all()]
    return ChecklistAnswer(path=checklist.path, tasks=tasks, notes=checklist.notes)


@router.post("/runs/{int:run_id}/plan/skip", response=RunAnswer)
def skip_task(request: HttpRequest, run_id: int, body: Skip | None = None) -> RunAnswer:
    body = body or Skip()
    return RunAnswer.of(actions.skip_task(run_id, line=body.line, rest=body.rest, actor=actor_of(request)))
