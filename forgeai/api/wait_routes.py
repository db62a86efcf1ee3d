from django.http import HttpRequest
from ninja import Router, Schema

from forgeai.accounts.middleware import actor_of
from forgeai.api.hold_routes import HoldAnswer
from forgeai.api.paging import page_of
from forgeai.api.schemas import Listing
from runs.automation.waits import overview
from runs.core import selectors

router = Router(tags=["automation"])


class AwaitedAnswer(HoldAnswer):
    run_id: int | None


class WaitingAnswer(Schema):
    run_id: int
    issue: int | None
    waits_for: list[AwaitedAnswer]


@router.get("/repos/{int:repo_id}/waits", response=Listing[WaitingAnswer])
def list_waits(request: HttpRequest, repo_id: int, cursor: str = "") -> Listing[WaitingAnswer]:
    repository = selectors.get_repository(actor_of(request), repo_id)
    page = page_of(overview.blocked_runs(repository), cursor, order="id")
    items = [
        WaitingAnswer(
            run_id=each.run.pk,
            issue=each.run.thread.issue_number if each.run.thread else None,
            waits_for=list(map(answer_on, each.awaited)),
        )
        for each in overview.with_their_waits(repository, page.rows)
    ]
    return Listing[WaitingAnswer](items=items, next=page.next)


def answer_on(awaited: overview.Awaited) -> AwaitedAnswer:
    hold = HoldAnswer.from_orm(awaited.hold).model_dump()
    return AwaitedAnswer(**hold, run_id=awaited.run.pk if awaited.run else None)
