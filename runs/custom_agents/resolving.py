"""The worker's side: holds a chosen agent against the commit that a run trusts."""

from policy import UserError, printable_path
from runs.core.terms import AgentTerms
from runs.custom_agents.files import (
    MAX_FILE_BYTES,
    MAX_FILES,
    AgentFile,
    broken_file,
    is_agent_file,
    read_agent,
)
from runs.custom_agents.models import Acceptance
from runs.repos.models import Repository
from sandbox.workspace import Snapshot

FOLDER = ".forge/agents"


def confirm_agent(repository: Repository, agent: AgentTerms, trusted: Snapshot) -> list[str]:
    """What people should be told. Refuses a repository's agent unless `trusted` holds what was accepted."""
    if agent.origin != "repository":
        return [
            f"{printable_path(file.path)} also names the agent {agent.name}, but is not used: "
            f"{file.problem or 'No admin has accepted it.'}"
            for file in (file_at(trusted, path) for path in agent_paths(trusted)[:MAX_FILES])
            if file.name == agent.name
        ]
    require_accepted(repository, agent)
    path = printable_path(agent.path)
    if agent.path not in trusted.files:
        raise UserError(
            f"The agent {agent.name} was accepted as {path}, which the base does not hold. Choose another "
            "base, or ask an admin to revoke it on the repository's page of custom agents."
        )
    if file_at(trusted, agent.path).digest != agent.digest:
        raise UserError(
            f"{path} on the base is not the text that an admin accepted, so the agent {agent.name} is not "
            "used. Ask an admin to read the change on the repository's page of custom agents."
        )
    if refused := ", ".join(agent.refused_tools):
        return [
            f"{path} asks for {refused}, which the agent that it replaces lacks. It can only narrow tools."
        ]
    return []


def require_accepted(repository: Repository, agent: AgentTerms) -> None:
    row = Acceptance.objects.filter(repository=repository, name=agent.name).first()
    if row is None or read_agent(row.path, bytes(row.content)).digest != agent.digest:
        raise UserError(f"An admin has revoked or replaced the agent {agent.name} since it was chosen.")


def agent_paths(snapshot: Snapshot) -> list[str]:
    parts = (path.rpartition("/") for path in snapshot.files if path.startswith(FOLDER))
    return sorted(f"{folder}/{name}" for folder, _, name in parts if folder == FOLDER and is_agent_file(name))


def content_at(snapshot: Snapshot, path: str) -> bytes | None:
    """None for a link, and for a file too large to be an agent's."""
    return None if snapshot.files[path].size > MAX_FILE_BYTES else snapshot.read(path)


def file_at(snapshot: Snapshot, path: str) -> AgentFile:
    return file_of(path, content_at(snapshot, path))


def file_of(path: str, content: bytes | None) -> AgentFile:
    if content is None:
        return broken_file(
            path, f"It is a link, or over {MAX_FILE_BYTES // 1024} KB. Use a short, plain file."
        )
    return read_agent(path, content)
