from pydantic import Field

from runs.repos.automation.section import Section


class PullRules(Section):
    name = "pulls"
    heading = "Pull requests"
    about = "What happens once a pull request is open."

    follow_reviews: bool = Field(
        default=True,
        title="A writer's review starts a follow-up",
        description="So does a comment with @forgeai. Only while triggers are switched on.",
    )
    follow_checks: bool = Field(
        default=True,
        title="A failed check starts a follow-up",
        description="Only while triggers are switched on and have an owner.",
    )
    max_follow_ups: int = Field(
        default=3,
        ge=0,
        le=20,
        title="Follow-ups for one pull request",
        description="Those that an operator asks for in the console are not counted.",
    )
    allow_ready: bool = Field(default=False, title="Approvers may mark a draft as ready for review")
    allow_merge: bool = Field(
        default=False,
        title="Approvers may merge once the checks pass",
        description="The forge sees ForgeAI's account merge, whatever the approver's own rights there.",
    )
    allow_branch_deletion: bool = Field(
        default=False, title="Approvers may delete the branch of a merged or closed pull request"
    )
