from pydantic import Field

from runs.repos.automation.section import Section


class Search(Section):
    name = "search"
    heading = "Search"
    about = "The index behind search by meaning, for agents and people."
    needs_forge = False

    automatic: bool = Field(
        default=True,
        title="Keep the index in step with the default branch",
        description="A sync reads only the files that changed. Switched off, people can still sync by hand.",
    )
