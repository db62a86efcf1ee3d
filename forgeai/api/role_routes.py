from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel

from forgeai.accounts.middleware import actor_of
from runs.core import selectors
from runs.core.errors import ConflictError
from runs.core.models import Run
from runs.core.role_output import Part, PullReview, RoleOutput
from runs.core.states import State

router = Router(tags=["runs"])


class RoleAnswer(BaseModel):
    role: str
    # The model's words.
    text: str
    parts: list[Part]
    review: PullReview | None


@router.get("/runs/{int:run_id}/answer", response=RoleAnswer)
def get_answer(request: HttpRequest, run_id: int) -> RoleAnswer:
    run = selectors.get_run(actor_of(request), run_id)
    if run.kind != Run.Kind.ANSWER:
        raise ConflictError(f"Run {run_id} is a {run.kind}. Only a product manager or a reviewer answers.")
    if run.state != State.COMPLETED:
        raise ConflictError(f"Run {run_id} is {run.state} and has no answer. Only a completed run has one.")
    output = RoleOutput.of(run)
    return RoleAnswer(role=run.role, text=run.summary, parts=output.parts, review=output.review)


@router.get(
    "/runs/{int:run_id}/offered-patch",
    openapi_extra={"responses": {200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}},
)
def get_offered_patch(request: HttpRequest, run_id: int) -> HttpResponse:
    if not (patch := RoleOutput.of(selectors.get_run(actor_of(request), run_id)).patch):
        raise ConflictError(f"Run {run_id} offers no patch. Only devops does, for protected files.")
    return HttpResponse(patch, content_type="text/plain; charset=utf-8")
