"""The agents that come with ForgeAI, and those in the installation's folder."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from policy import UserError
from runs.custom_agents.files import (
    MAX_FILE_BYTES,
    MAX_FILES,
    AgentFile,
    broken_file,
    is_agent_file,
    read_agent,
)


@cache
def built_in_agents() -> tuple[AgentFile, ...]:
    return tuple(agents_in(Path(__file__).with_name("built_in")))


def agents_in(folder: Path) -> list[AgentFile]:
    try:
        paths = sorted(path for path in folder.iterdir() if is_agent_file(path.name))
    except OSError as error:
        raise UserError(
            f"The installation's agents cannot be read ({error.strerror}). An admin must correct "
            "FORGEAI_AGENTS_DIR."
        ) from None
    if len(paths) > MAX_FILES:
        raise UserError(f"FORGEAI_AGENTS_DIR holds over {MAX_FILES} agents. An admin must remove some.")
    return without_twins(map(agent_at, paths))


def agent_at(path: Path) -> AgentFile:
    try:
        if not path.is_file():
            return broken_file(path.name, "There is no such file.")
        with path.open("rb") as file:
            return read_agent(path.name, file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        return broken_file(path.name, f"It cannot be read: {error.strerror}.")


def without_twins(agents: Iterable[AgentFile]) -> list[AgentFile]:
    """Two files that give one name are both broken."""
    files = list(agents)
    names = [file.name for file in files]
    problem = "Another file in its folder gives the same name. Rename one."
    return [replace(file, problem=problem) if names.count(file.name) > 1 else file for file in files]
