from typing import Self

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel

from forgeai.accounts.middleware import actor_of
from forgeai.api.schemas import Listing, Request, Row
from runs.core.terms import AgentOrigin
from runs.custom_agents import actions
from runs.custom_agents.reviewing import FileReview, FileStatus, review_files
from runs.custom_agents.selectors import agents_for

router = Router(tags=["agents"])


class AgentAnswer(Row):
    name: str
    description: str
    origin: AgentOrigin
    model: str
    # None: it takes no tool away.
    tools: list[str] | None


class AgentFileAnswer(BaseModel):
    path: str
    name: str
    status: FileStatus
    digest: str
    text: str
    has_hidden_characters: bool
    # A diff from the accepted text.
    changes: str
    problem: str | None
    accepted_by: str | None

    @classmethod
    def of(cls, review: FileReview) -> Self:
        return cls(
            path=review.file.path,
            name=review.file.name,
            status=review.status,
            digest=review.file.digest,
            text=review.text,
            has_hidden_characters=review.has_hidden_characters,
            changes="\n".join(review.changes),
            problem=review.choice.problem or None,
            accepted_by=review.accepted.accepted_by if review.accepted else None,
        )


class NewAcceptance(Request):
    path: str
    digest: str


class Revocation(Request):
    name: str


@router.get("/repos/{int:repo_id}/agents", response=Listing[AgentAnswer])
def list_agents(request: HttpRequest, repo_id: int) -> Listing[AgentAnswer]:
    agents = agents_for(actor_of(request), repo_id)
    return Listing[AgentAnswer](items=[AgentAnswer.model_validate(agent) for agent in agents], next=None)


@router.get("/repos/{int:repo_id}/agent-files", response=Listing[AgentFileAnswer])
def list_agent_files(request: HttpRequest, repo_id: int) -> Listing[AgentFileAnswer]:
    reviews = review_files(actor_of(request), repo_id)
    return Listing[AgentFileAnswer](items=list(map(AgentFileAnswer.of, reviews)), next=None)


@router.post("/repos/{int:repo_id}/agent-files/accept", response=AgentAnswer)
def accept_agent(request: HttpRequest, repo_id: int, body: NewAcceptance) -> AgentAnswer:
    agent = actions.accept_agent(repo_id, body.path, body.digest, actor=actor_of(request))
    return AgentAnswer.model_validate(agent)


@router.post("/repos/{int:repo_id}/agent-files/revoke", response={204: None})
def revoke_agent(request: HttpRequest, repo_id: int, body: Revocation) -> Status[None]:
    actions.revoke_agent(repo_id, body.name, actor=actor_of(request))
    return Status(204, None)
