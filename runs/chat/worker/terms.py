"""A chat's model, tools and prompt. Unlike a run's, they are settled anew whenever a worker takes it."""

from policy import CommandMode, Role, tools_for
from runs.agent.extra_tools import ExtraTool
from runs.agent.prompting import prompt_text, render
from runs.chat.models import Chat
from runs.chat.worker import open_file
from runs.core.events import add_event
from runs.core.models import Event
from runs.core.terms import Terms, policy_of
from runs.custom_agents.resolving import confirm_agent
from runs.custom_agents.selectors import choose_again
from runs.pipeline import services
from runs.pipeline.context import RunContext
from runs.pipeline.model_choice import model_of, models_by_role
from runs.pipeline.terms import custom_prompt, system_prompt_for, tools_on_offer
from runs.repos.automation.roles import Roles, TeamRole

FIELDS = ("model", "model_is_chosen", "role_models", "terms", "offers_commands")


def settle_terms(context: RunContext, chat: Chat) -> list[ExtraTool]:
    """Returns the tools that the layers above add. What an admin keeps from the coder, a chat lacks too."""
    wanted, repository = context.run, context.repository
    agent = choose_again(repository, chat.agent, Terms.model_validate(wanted.terms).agent)
    notes = confirm_agent(repository, agent, context.trusted) if agent else []
    wanted.model = chat.model or (agent.model if agent else "")
    wanted.model_is_chosen = bool(wanted.model)
    wanted.model = model_of(wanted)
    wanted.role_models = models_by_role(wanted, wanted.model)
    services.model_for(wanted.model)

    added = tools_on_offer(context, Role.CHAT)
    names = (*(tool.name for tool in added), open_file.NAME)
    settings = Roles.of(repository).settings_of(TeamRole.IMPLEMENTER)
    every_tool = (*tools_for(Role.CHAT, with_commands=True), *names)
    wanted.terms = Terms(
        agent=agent,
        instructions=settings.instructions,
        withheld_tools=settings.withheld_tools if chat.mode == Chat.Mode.AGENT else every_tool,
        extra_tools={Role.CHAT.value: names},
    ).model_dump(mode="json")
    wanted.offers_commands = repository.command_mode != CommandMode.OFF

    with context.writing() as run:
        for name in FIELDS:
            setattr(run, name, getattr(wanted, name))
        run.save(update_fields=FIELDS)
        for note in notes:
            if not run.events.filter(kind=Event.Kind.NOTE, text=note).exists():
                add_event(run, Event.Kind.NOTE, note)
    context.policy = policy_of(context.run)
    return added


def system_prompt(context: RunContext, chat: Chat) -> str:
    if chat.mode == Chat.Mode.AGENT:
        return system_prompt_for(context, Role.CHAT)
    instructions = Terms.model_validate(context.run.terms).instructions
    additions = instructions and render("admins_additions", context.redactor, text=instructions)
    parts = [prompt_text("chat_plain"), custom_prompt(context), additions, prompt_text("chat_plain_rules")]
    return "\n\n".join(filter(None, parts))
