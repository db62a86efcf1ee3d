from datetime import datetime
from typing import Self

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, StrictBool

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from forgeai.api.schemas import Id, Listing, Request
from runs.automation.models.proposals import Proposal
from runs.automation.proposals import actions
from runs.automation.proposals.texts import shown_text
from runs.core.selectors import get_run

router = Router(tags=["proposals"])
PATH = "/runs/{int:run_id}/proposals"


class Chosen(Request):
    ids: list[Id]


class Acceptance(Chosen):
    start: StrictBool = False


class ProposalAnswer(BaseModel):
    id: int
    kind: Proposal.Kind
    status: Proposal.Status
    number: int | None
    title: str
    text: str
    part_of: int | None
    depends_on: list[int]
    decided_by: str
    problem: str
    started_run_id: int | None
    created_at: datetime

    @classmethod
    def of(cls, proposal: Proposal) -> Self:
        fields = {name: getattr(proposal, name) for name in cls.model_fields if name != "text"}
        return cls(**fields, text=shown_text(proposal))


def listing(proposals: list[Proposal], cursor: str | None = None) -> Listing[ProposalAnswer]:
    return Listing[ProposalAnswer](items=[ProposalAnswer.of(each) for each in proposals], next=cursor)


@router.get(PATH, response=Listing[ProposalAnswer])
def list_proposals(request: HttpRequest, run_id: int, cursor: str | None = None) -> Listing[ProposalAnswer]:
    page = page_of(get_run(actor_of(request), run_id).proposals.all(), cursor, order="id")
    return listing(page.rows, page.next)


@router.post(f"{PATH}/accept", response=Listing[ProposalAnswer])
def accept_proposals(request: HttpRequest, run_id: int, body: Acceptance) -> Listing[ProposalAnswer]:
    return listing(actions.accept(run_id, body.ids, start=body.start, actor=actor_of(request)))


@router.post(f"{PATH}/decline", response=Listing[ProposalAnswer])
def decline_proposals(request: HttpRequest, run_id: int, body: Chosen) -> Listing[ProposalAnswer]:
    return listing(actions.decline(run_id, body.ids, actor=actor_of(request)))
