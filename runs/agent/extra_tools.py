"""A tool that a layer above gives to an agent: its schema, its decision and its action."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from policy.tool_rules import AddedTool
from runs.agent.tools import Arguments
from sandbox.workspace import Workspace


@dataclass(frozen=True)
class ExtraTool:
    rule: AddedTool
    # Its docstring is the tool's description.
    arguments: type[Arguments]
    # Takes the checked arguments and a key that names the call within its run. A turn that was cut short
    # runs again with the same keys. The answer is redacted and fenced; a BadCallError goes to the model.
    act: Callable[[Any, str], str]
    # Stands in for `act` where the answer depends on the files as the agent has them now.
    act_on: Callable[[Workspace, Any], str] | None = None

    @property
    def name(self) -> str:
        return self.rule.name
