"""What a run's agents work under. It is fixed at the start, since providers sign prompts and tools."""

from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from policy import Policy
from policy.tool_rules import ToolRules
from runs.core.models import Run
from runs.repos.automation.roles import TeamRole
from sandbox.toolchains.paths import is_test_path


class Terms(BaseModel):
    """The defaults are the terms of a run that began before there were any."""

    model_config = ConfigDict(frozen=True)

    # An admin's additions to the prompt.
    instructions: str = ""
    withheld_tools: tuple[str, ...] = ()
    # By agent: the tools that the layers above added.
    extra_tools: dict[str, tuple[str, ...]] = {}


def role_of(run: Run) -> TeamRole:
    return TeamRole(run.role or TeamRole.IMPLEMENTER)


def policy_of(run: Run) -> Policy:
    """The repository's, narrowed by the run's role."""
    return replace(
        run.repository.policy,
        tools=ToolRules(withheld=frozenset(Terms.model_validate(run.terms).withheld_tools)),
        only_tests=is_test_path if run.role == TeamRole.TESTER else None,
    )
