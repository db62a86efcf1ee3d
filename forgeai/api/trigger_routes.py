"""A repository's webhook and deliveries, and runs on its issues."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of, whole_number
from forgeai.api.run_routes import answer_with
from forgeai.api.schemas import Listing, Request, Row, RunAnswer
from runs.automation.models import Delivery
from runs.automation.triggers import hooks, picking
from runs.core import selectors
from runs.core.actions.settings import require_admin

router = Router(tags=["automation"])


class HookAnswer(Row):
    hook_url: str = Field(description="Empty unless ForgeAI has installed a webhook.")
    polling_since: datetime | None
    polled_at: datetime | None
    poll_problem: str


class DeliveryAnswer(Row):
    id: int
    received_at: datetime
    name: str
    by_poll: bool
    number: int
    sender: str
    status: str
    outcome: str


class IssueAnswer(BaseModel):
    number: int
    title: str
    body: str
    author: str
    labels: list[str]
    is_pull: bool
    version: str
    run_id: int | None = Field(description="Its latest run.")


class PickedIssue(Request):
    version: str = Field(default="", description="From the list. A text that has changed since is refused.")


@router.get("/repos/{int:repo_id}/hook", response=HookAnswer)
def get_hook(request: HttpRequest, repo_id: int) -> HookAnswer:
    require_admin(repo_id, actor_of(request))
    return HookAnswer.model_validate(hooks.listener_of(selectors.get_repository(actor_of(request), repo_id)))


@router.put("/repos/{int:repo_id}/hook", response=HookAnswer)
def install_hook(request: HttpRequest, repo_id: int) -> HookAnswer:
    return HookAnswer.model_validate(hooks.set_hook(repo_id, installed=True, actor=actor_of(request)))


@router.delete("/repos/{int:repo_id}/hook", response=HookAnswer)
def remove_hook(request: HttpRequest, repo_id: int) -> HookAnswer:
    return HookAnswer.model_validate(hooks.set_hook(repo_id, installed=False, actor=actor_of(request)))


@router.get("/repos/{int:repo_id}/deliveries", response=Listing[DeliveryAnswer])
def list_deliveries(request: HttpRequest, repo_id: int, cursor: str = "") -> Listing[DeliveryAnswer]:
    require_admin(repo_id, actor_of(request))
    page = page_of(Delivery.objects.filter(repository=repo_id), cursor)
    return Listing(items=[DeliveryAnswer.model_validate(each) for each in page.rows], next=page.next)


@router.get("/repos/{int:repo_id}/issues", response=Listing[IssueAnswer])
def list_issues(request: HttpRequest, repo_id: int, cursor: str = "") -> Listing[IssueAnswer]:
    page = picking.open_issues(repo_id, skip=whole_number(cursor or "0", "cursor"), actor=actor_of(request))
    return Listing[IssueAnswer].model_validate(page)


@router.post("/repos/{int:repo_id}/issues/{int:number}/runs", response={201: RunAnswer})
def start_on_issue(
    request: HttpRequest, repo_id: int, number: int, body: PickedIssue | None = None
) -> Status[RunAnswer]:
    version = body.version if body else ""
    run = picking.start_on_issue(repo_id, number, version=version, actor=actor_of(request))
    return Status(201, answer_with(request, run))
