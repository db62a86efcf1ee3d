"""How one agent's tools differ from the usual ones of its role."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from policy.decisions import Decision


@dataclass(frozen=True, slots=True)
class AddedTool:
    """A tool from a layer above."""

    name: str
    # The arguments that name a file or folder to be read. Each is decided like any other path.
    paths: tuple[str, ...] = ()
    # Asked last, so it can only refuse what would otherwise be allowed.
    refusal: Callable[[Mapping[str, object]], Decision | None] | None = None


@dataclass(frozen=True, slots=True)
class ToolRules:
    added: tuple[AddedTool, ...] = ()
    # Those that a repository has taken away, of the usual and the added ones.
    withheld: frozenset[str] = frozenset()
    # A custom agent's list, where it has one. Any other tool is withheld, whoever adds it.
    only: frozenset[str] | None = None

    def withholds(self, name: str) -> bool:
        return name in self.withheld or (self.only is not None and name not in self.only)

    def added_tool(self, name: str) -> AddedTool | None:
        return next((tool for tool in self.added if tool.name == name), None)
