from pydantic import Field

from runs.repos.automation.section import Section


class Conventions(Section):
    name = "conventions"
    heading = "Conventions"
    about = "How commits, branches and pull requests look."
    needs_forge = False

    sign_off: bool = Field(default=False, title="Add a Signed-off-by trailer")
