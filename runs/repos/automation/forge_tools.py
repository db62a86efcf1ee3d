from pydantic import Field

from runs.repos.automation.section import Group, Section


class Allowed(Group):
    comment: bool = Field(default=False, title="Comments")
    issue: bool = Field(default=False, title="Issues", description="No run starts on such an issue.")
    label: bool = Field(
        default=False, title="Labels", description="Leave this off if a label can merge, deploy or start CI."
    )
    reaction: bool = Field(default=False, title="Reactions")


class ForgeTools(Section):
    name = "tools"
    heading = "Forge tools"
    about = "Agents can read this repository on the forge. What they would write there is a proposal."

    allowed: Allowed = Field(
        default=Allowed(),
        title="Proposals that go out without a person",
        description="Anybody who can write an issue can influence an agent, and so what it proposes.",
    )
