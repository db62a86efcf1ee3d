from django.http import HttpRequest
from ninja import Router

from forgeai.accounts.middleware import actor_of
from forgeai.api.schemas import Listing, Row
from runs.core.terms import AgentOrigin
from runs.custom_agents.selectors import agents_for

router = Router(tags=["agents"])


class AgentAnswer(Row):
    name: str
    description: str
    origin: AgentOrigin
    model: str
    # None: it takes no tool away.
    tools: list[str] | None


@router.get("/repos/{int:repo_id}/agents", response=Listing[AgentAnswer])
def list_agents(request: HttpRequest, repo_id: int) -> Listing[AgentAnswer]:
    agents = agents_for(actor_of(request), repo_id)
    return Listing[AgentAnswer](items=[AgentAnswer.model_validate(agent) for agent in agents], next=None)
