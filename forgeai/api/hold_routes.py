from django.http import HttpRequest
from ninja import Router, Schema

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from forgeai.api.run_routes import answer_with
from forgeai.api.schemas import Comment, Listing, RunAnswer
from runs.automation.holds import holds_in_force, override_holds
from runs.core import selectors

router = Router(tags=["runs"])


class HoldAnswer(Schema):
    kind: str
    number: int
    detail: str
    remark: str
    url: str


class Override(Comment):
    numbers: list[int] | None = None


@router.get("/runs/{int:run_id}/holds", response=Listing[HoldAnswer])
def list_holds(request: HttpRequest, run_id: int, cursor: str = "") -> Listing[HoldAnswer]:
    run = selectors.get_run(actor_of(request), run_id)
    page = page_of(holds_in_force().filter(run=run), cursor, order="id")
    return Listing[HoldAnswer](items=[HoldAnswer.from_orm(row) for row in page.rows], next=page.next)


@router.post("/runs/{int:run_id}/override-wait", response=RunAnswer)
def override_wait(request: HttpRequest, run_id: int, body: Override | None = None) -> RunAnswer:
    body = body or Override()
    run = override_holds(run_id, numbers=body.numbers, comment=body.comment or "", actor=actor_of(request))
    return answer_with(request, run)
