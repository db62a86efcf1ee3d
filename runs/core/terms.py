"""What a run's agents work under. It is fixed at the start, since providers sign prompts and tools."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from policy import Policy
from policy.tool_rules import ToolRules
from runs.core.models import Run
from runs.repos.automation.roles import TeamRole
from sandbox.toolchains.paths import is_test_path

# Like the tool that ends a stage, no custom agent takes it away.
FAIL_TASK = "fail_task"

AgentOrigin = Literal["built_in", "installation", "repository"]
ORIGINS: dict[AgentOrigin, str] = {
    "built_in": "built in",
    "installation": "this installation's",
    "repository": "the repository's",
}


class AgentTerms(BaseModel):
    """A custom agent, as it was when it was chosen."""

    model_config = ConfigDict(frozen=True)

    name: str
    origin: AgentOrigin
    path: str
    digest: str
    description: str = ""
    model: str = ""
    # All that it may use, besides the tool that ends a stage. None: it takes none away.
    tools: tuple[str, ...] | None = None
    # Those that its file asks for in vain.
    refused_tools: tuple[str, ...] = ()
    prompt: str

    @property
    def origin_in_words(self) -> str:
        return ORIGINS[self.origin]


class Terms(BaseModel):
    """The defaults are the terms of a run that began before there were any."""

    model_config = ConfigDict(frozen=True)

    # An admin's additions to the prompt.
    instructions: str = ""
    withheld_tools: tuple[str, ...] = ()
    # By agent: the tools that the layers above added.
    extra_tools: dict[str, tuple[str, ...]] = {}
    agent: AgentTerms | None = None
    # The path of the plan whose tasks the run works through.
    plan_file: str = ""

    @property
    def tool_rules(self) -> ToolRules:
        listed = self.agent.tools if self.agent else None
        only = None if listed is None else frozenset((*listed, FAIL_TASK))
        return ToolRules(withheld=frozenset(self.withheld_tools), only=only)


def role_of(run: Run) -> TeamRole:
    return TeamRole(run.role or TeamRole.IMPLEMENTER)


def policy_of(run: Run) -> Policy:
    """The repository's, narrowed by the run's role and its custom agent."""
    return replace(
        run.repository.policy,
        tools=Terms.model_validate(run.terms).tool_rules,
        only_tests=is_test_path if run.role == TeamRole.TESTER else None,
    )
