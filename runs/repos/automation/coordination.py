from pydantic import Field

from runs.repos.automation.section import Section


class Coordination(Section):
    name = "coordination"
    heading = "Coordination"
    about = "How runs keep out of each other's way."
    needs_forge = False

    stale_gate: bool = Field(
        default=True,
        title="Rebase a change that is behind its base",
        description="Once before approval is asked for, and afterwards only if it no longer merges.",
    )
    overlap_queue: bool = Field(
        default=True,
        title="Hold a change that overlaps one of our open pull requests",
        description="The review page also warns of other people's. Lock files and changelogs do not count.",
    )
    dependencies: bool = Field(
        default=True,
        title="Hold an issue until those that it depends on are closed",
        description="It names them with a line such as Depends on: #12, #14.",
    )
    scaffold: bool = Field(
        default=True,
        title="Scaffold a nearly empty repository first",
        description="ForgeAI opens one issue to set the project up, and runs on other issues wait for it.",
    )
