from pydantic import Field

from runs.repos.automation.section import Section


class PullRules(Section):
    name = "pulls"
    heading = "Pull requests"
    about = "What happens once a pull request is open."

    max_follow_ups: int = Field(default=3, ge=0, le=20, title="Follow-ups for one pull request")
