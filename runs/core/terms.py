"""What a run's agents work under. It is fixed at the start, since providers sign prompts and tools."""

from pydantic import BaseModel, ConfigDict


class Terms(BaseModel):
    """The defaults are the terms of a run that began before there were any."""

    model_config = ConfigDict(frozen=True)

    # An admin's additions to the prompt.
    instructions: str = ""
    # None leaves every tool.
    only_tools: tuple[str, ...] | None = None
    # By agent: the tools that the layers above added.
    extra_tools: dict[str, tuple[str, ...]] = {}
