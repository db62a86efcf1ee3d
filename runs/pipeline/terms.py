"""Fixes a run's terms from its role's settings, and applies them to its agents."""

from policy import Role
from runs.agent.extra_tools import ExtraTool
from runs.agent.prompting import prompt_text, render
from runs.budgets.models import Budget
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.terms import Terms, policy_of, role_of
from runs.custom_agents.resolving import confirm_agent
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import extensions
from runs.repos.automation.roles import Roles, RoleSettings, TeamRole
from runs.repos.provider_limit import is_allowed
from sandbox.workspace import Snapshot

# A chat asks anew for each turn.
AGENTS_WITH_EXTRA_TOOLS = tuple(role for role in Role if role != Role.CHAT)


def fix_terms(context: RunContext) -> None:
    has_role = context.run.kind in (Run.Kind.CHANGE, Run.Kind.ANSWER) and not context.run.is_scripted
    settings = Roles.of(context.repository).settings_of(role_of(context.run)) if has_role else RoleSettings()
    asked_for = Terms.model_validate(context.run.terms)
    terms = Terms(
        agent=asked_for.agent,
        plan_file=asked_for.plan_file,
        instructions=settings.instructions,
        withheld_tools=settings.withheld_tools,
        extra_tools={
            role.value: tuple(tool.name for tool in tools_on_offer(context, role))
            for role in AGENTS_WITH_EXTRA_TOOLS
        },
    )
    with context.writing() as run:
        run.terms = terms.model_dump(mode="json")
        if settings.model and not run.model_is_chosen and is_allowed(settings.model, run.allowed_providers):
            run.model, run.model_is_chosen = settings.model, True
        run.save(update_fields=["terms", "model", "model_is_chosen"])
        if settings.max_turns:
            Budget.objects.filter(pk=run.budget_id).update(max_turns=settings.max_turns)
    context.policy = policy_of(context.run)


def confirm_custom_agent(context: RunContext, trusted: Snapshot | None = None) -> None:
    """Once the base is fixed, and before any model hears the agent's prompt."""
    if (agent := Terms.model_validate(context.run.terms).agent) is None:
        return
    notes = confirm_agent(context.repository, agent, trusted or context.trusted)
    with context.writing() as run:
        add_event(run, Event.Kind.PROGRESS, f"Working as the agent {agent.name} ({agent.origin_in_words}).")
        for note in notes:
            add_event(run, Event.Kind.NOTE, note)


def custom_prompt(context: RunContext) -> str:
    """The custom agent's part of a system prompt, or nothing. The ground rules must follow it."""
    agent = Terms.model_validate(context.run.terms).agent
    return render("custom_agent", context.redactor, text=agent.prompt) if agent else ""


def tools_on_offer(context: RunContext, role: Role) -> list[ExtraTool]:
    return [tool for offer in extensions().tools for tool in offer(context, role)]


def extra_tools(context: RunContext, role: Role) -> tuple[ExtraTool, ...]:
    """A run never gains one. It loses one that is no longer on offer."""
    fixed = Terms.model_validate(context.run.terms).extra_tools.get(role.value, ())
    return tuple(tool for tool in tools_on_offer(context, role) if tool.name in fixed) if fixed else ()


def system_prompt_for(context: RunContext, agent: Role) -> str:
    role = role_of(context.run)
    parts = [prompt_text("pull_reviewer" if role == TeamRole.REVIEWER else agent.value)]
    if role in (TeamRole.TESTER, TeamRole.DEVOPS):
        parts.append(prompt_text(role.value))
    # The reviewer of a change is to judge it afresh, whatever its author was told.
    if (agent != Role.REVIEWER or role == TeamRole.REVIEWER) and (custom := custom_prompt(context)):
        parts.append(custom)
    if instructions := Terms.model_validate(context.run.terms).instructions:
        parts.append(render("admins_additions", context.redactor, text=instructions))
    return "\n\n".join([*parts, prompt_text("ground_rules")])
