"""Joins the roles to the worker."""

from runs.automation.roles import offering, reviewing, splitting
from runs.core.models import Run
from runs.core.states import State
from runs.pipeline import services
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import Extensions
from runs.pipeline.model_choice import model_of
from runs.pipeline.stages.preparing import fix_base
from runs.pipeline.terms import confirm_custom_agent
from runs.repos.automation.roles import TeamRole


def add_roles(registered: Extensions) -> None:
    registered.stages[Run.Kind.ANSWER, State.PREPARING] = prepare
    registered.stages[Run.Kind.ANSWER, State.PLANNING] = splitting.split
    registered.stages[Run.Kind.ANSWER, State.VERIFYING] = reviewing.measure
    registered.stages[Run.Kind.ANSWER, State.REVIEWING] = reviewing.review
    registered.tools.append(offering.devops_tools)
    registered.briefings.append(offering.brief_reviewer)


def prepare(context: RunContext) -> None:
    model = model_of(context.run)
    services.model_for(model)
    if context.run.role == TeamRole.REVIEWER:
        reviewing.take_in_pull(context, model)
    else:
        fix_base(context, model=model)
        confirm_custom_agent(context)
        context.advance(State.PLANNING)
