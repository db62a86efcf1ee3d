"""Which agents there are on a repository: built in, then the installation's, then its own accepted ones."""

from dataclasses import dataclass, replace

from policy import UserError, printable_path
from runs.audit.actors import Actor
from runs.core.selectors import get_repository
from runs.core.terms import AgentOrigin, AgentTerms
from runs.custom_agents.files import AgentFile, plain_name, read_agent, suggestion
from runs.custom_agents.installed import agents_in, built_in_agents
from runs.custom_agents.models import Acceptance
from runs.options import current_options
from runs.repos.models import Repository


@dataclass(frozen=True)
class Choice:
    agent: AgentTerms
    # Why it cannot be chosen, or empty.
    problem: str = ""


def agents_for(actor: Actor, repository_id: int) -> list[AgentTerms]:
    """Those that the actor may choose there, by name. It asks no worker."""
    return [each.agent for each in choices_on(get_repository(actor, repository_id)) if not each.problem]


def choose_agent(repository: Repository, typed: str) -> AgentTerms | None:
    """None where nothing was typed. A worker must `confirm_agent` before it uses the answer."""
    if not (name := plain_name(typed[:200])):
        return None
    choices = {choice.agent.name: choice for choice in choices_on(repository)}
    if name not in choices:
        raise UserError(
            f"There is no agent '{printable_path(name[:60])}' on {repository.name}. "
            f"{suggestion(name, choices)} One from .forge/agents/ counts once an admin has accepted it."
        )
    if problem := choices[name].problem:
        raise UserError(f"The agent {printable_path(name)} cannot be used. {problem}")
    return choices[name].agent


def choose_again(repository: Repository, typed: str, before: AgentTerms | None) -> AgentTerms | None:
    """For a chat that goes on. No namesake, which may have more tools, stands in for a revoked agent."""
    was_own = before and (before.name, before.origin) == (typed, "repository")
    if was_own and not Acceptance.objects.filter(repository=repository, name=typed).exists():
        raise UserError(f"An admin has revoked the agent {typed}. Choose another, or start a new chat.")
    return choose_agent(repository, typed)


def choices_on(repository: Repository) -> list[Choice]:
    choices = installed_choices()
    for row in Acceptance.objects.filter(repository=repository):
        choices[row.name] = narrowed(read_agent(row.path, bytes(row.content)), choices.get(row.name))
    return [choices[name] for name in sorted(choices)]


def installed_choices() -> dict[str, Choice]:
    folder = current_options().agents_dir
    choices = {file.name: choice_of(file, "built_in") for file in built_in_agents()}
    return choices | {
        file.name: choice_of(file, "installation") for file in (agents_in(folder) if folder else ())
    }


def narrowed(file: AgentFile, replaced: Choice | None) -> Choice:
    """A repository's agent gets no tool that the one which it replaces lacks."""
    own = choice_of(file, "repository")
    if replaced is None or own.problem:
        return own
    if replaced.problem:
        return replace(own, problem=f"It replaces a broken file of the installation's. {replaced.problem}")
    if (most := replaced.agent.tools) is None:
        return own
    asked = most if file.tools is None else file.tools
    kept = tuple(tool for tool in asked if tool in most)
    refused = tuple(tool for tool in asked if tool not in most)
    return Choice(own.agent.model_copy(update={"tools": kept, "refused_tools": refused}))


def choice_of(file: AgentFile, origin: AgentOrigin) -> Choice:
    agent = AgentTerms(
        name=file.name,
        origin=origin,
        path=file.path,
        digest=file.digest,
        description=file.description,
        model=file.model,
        tools=file.tools,
        prompt=file.prompt,
    )
    return Choice(agent, file.problem and f"{printable_path(file.path)}: {file.problem}")
