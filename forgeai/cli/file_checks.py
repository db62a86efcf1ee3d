"""`forgeai agents check` and `forgeai plan check`: how ForgeAI reads a file. Neither needs a server."""

import sys
from pathlib import Path

from policy import UserError, printable_path


def check_agent(file: str) -> None:
    from runs.custom_agents.installed import agent_at

    agent = agent_at(Path(file))
    if agent.problem:
        raise UserError(f"{printable_path(file)}: {agent.problem}")
    show(f"name: {agent.name}")
    show(f"description: {agent.description}")
    show(f"model: {agent.model or '(the usual one)'}")
    show(f"tools: {'(all)' if agent.tools is None else ', '.join(agent.tools) or '(none)'}")
    show("prompt:")
    show(agent.prompt, indent=2)


def check_plan(file: str) -> None:
    from runs.plans.files import MAX_FILE_BYTES, Mark, read_plan

    try:
        with Path(file).open("rb") as opened:
            plan = read_plan(opened.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise UserError(f"{printable_path(file)} cannot be read: {error.strerror}.") from None
    except UserError as error:
        raise UserError(f"{printable_path(file)}: {error}") from None
    for task in plan.tasks:
        show(f"{task.mark.box} {task.title}", indent=4 * len(task.parents))
        show(task.details, indent=4 * len(task.parents) + 4)
    show(f"{sum(task.mark != Mark.DONE for task in plan.tasks)} of {len(plan.tasks)} to do.")
    for note in plan.notes:
        show(f"Note: {note}")


def show(text: str, indent: int = 0) -> None:
    """In UTF-8, whatever the locale."""
    for line in filter(str.strip, text.split("\n")):
        sys.stdout.buffer.write(f"{' ' * indent}{printable_path(line.expandtabs(4).rstrip())}\n".encode())
