from pydantic import Field

from runs.repos.automation.section import Section


class Memory(Section):
    name = "memory"
    heading = "Memory"
    about = "Short notes from published runs and from people, which later runs on this repository get."
    needs_forge = False

    enabled: bool = Field(
        default=False,
        title="Take notes, and give them to later runs",
        description="A model compacts the notes at most once a day. Switching this off deletes none.",
    )
