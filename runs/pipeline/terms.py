"""Fixes a run's terms from its role's settings, and applies them to its agents."""

from policy import Role
from runs.agent.extra_tools import ExtraTool
from runs.core.terms import Terms
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import extensions

# An explorer gets only the question, and reads only files.
AGENTS_WITH_EXTRA_TOOLS = tuple(role for role in Role if role != Role.EXPLORER)


def fix_terms(context: RunContext) -> None:
    offered = {
        role.value: tuple(tool.name for tool in tools_on_offer(context, role))
        for role in AGENTS_WITH_EXTRA_TOOLS
    }
    with context.writing() as run:
        run.terms = Terms(extra_tools=offered).model_dump(mode="json")
        run.save(update_fields=["terms"])


def tools_on_offer(context: RunContext, role: Role) -> list[ExtraTool]:
    return [tool for offer in extensions().tools for tool in offer(context, role)]


def extra_tools(context: RunContext, role: Role) -> tuple[ExtraTool, ...]:
    """A run never gains one. It loses one that is no longer on offer."""
    fixed = Terms.model_validate(context.run.terms).extra_tools.get(role.value, ())
    return tuple(tool for tool in tools_on_offer(context, role) if tool.name in fixed) if fixed else ()
