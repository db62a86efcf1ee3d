from datetime import datetime
from typing import Any, Self

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router
from pydantic import BaseModel

from forgeai.accounts.middleware import actor_of
from forgeai.api.audit_query import one_at_a_time
from runs.core.activity import Activity, activity_for
from runs.core.export import MEDIA_TYPE, export_run
from runs.core.states import State

router = Router(tags=["runs"])


class ActiveRun(BaseModel):
    id: int
    repo_id: int
    headline: str
    owner: str
    state: State
    state_since: datetime
    doing: str


class RecentEvent(BaseModel):
    run_id: int
    repo_id: int
    number: int
    at: datetime
    kind: str
    text: str
    data: dict[str, Any]


class ActivityAnswer(BaseModel):
    active_count: int
    waiting_count: int
    active: list[ActiveRun]
    recent: list[RecentEvent]

    @classmethod
    def of(cls, activity: Activity) -> Self:
        return cls(
            active_count=activity.active_count,
            waiting_count=activity.waiting_count,
            active=[
                ActiveRun(
                    id=each.run.pk,
                    repo_id=each.run.repository_id,
                    headline=each.run.headline,
                    owner=each.run.owner.username,
                    state=State(each.run.state),
                    state_since=each.run.state_since,
                    doing=each.doing,
                )
                for each in activity.active
            ],
            recent=[
                RecentEvent(
                    run_id=event.run_id,
                    repo_id=event.run.repository_id,
                    number=event.number,
                    at=event.at,
                    kind=event.kind,
                    text=event.text,
                    data=event.data,
                )
                for event in activity.recent
            ],
        )


@router.get("/activity", response=ActivityAnswer)
def get_activity(request: HttpRequest) -> ActivityAnswer:
    """The runs at work, and the latest notable events, newest first."""
    return ActivityAnswer.of(activity_for(actor_of(request)))


@router.get(
    "/runs/{int:run_id}/export",
    openapi_extra={"responses": {200: {"content": {MEDIA_TYPE: {"schema": {"type": "string"}}}}}},
)
def get_export(request: HttpRequest, run_id: int) -> StreamingHttpResponse:
    """The whole run as JSON Lines, redacted."""
    pieces = export_run(run_id, actor=actor_of(request))
    return StreamingHttpResponse(
        one_at_a_time(pieces) if isinstance(request, ASGIRequest) else pieces,
        content_type=MEDIA_TYPE,
        headers={"Content-Disposition": f'attachment; filename="run-{run_id}.jsonl"'},
    )
