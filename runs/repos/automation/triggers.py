from pydantic import Field

from runs.repos.automation.section import Line, Section


class Triggers(Section):
    name = "triggers"
    heading = "Triggers"
    about = "How people start runs from the forge."

    enabled: bool = Field(default=False, title="Labels and comments start runs")
    writers: tuple[Line, ...] = Field(
        default=(),
        max_length=500,
        title="People with write access",
        description="Their logins, one a line. Counts only where the token may not ask the forge.",
    )
