import re
from typing import Literal, Self

from django.db import models
from pydantic import Field, field_validator, model_validator

from policy import UserError
from runs.providers import split_model
from runs.repos.automation.section import Group, Line, Section, Text

# What any role may have, the tools that the layers above add included.
ToolName = Literal[
    "list_directory",
    "read_file",
    "grep_search",
    "sem_search",
    "forge_issues",
    "forge_pulls",
    "forge_files",
    "forge_search_code",
    "forge_info",
]
AskingTool = Literal[ToolName, "explore", "ask_user"]
ChangingTool = Literal[
    AskingTool,
    "apply_edit",
    "write_file",
    "delete_file",
    "move_file",
    "create_directory",
    "run_tests",
    "run_command",
    "forge_propose",
]
WITHHELD = "Tools to take away"


class TeamRole(models.TextChoices):
    IMPLEMENTER = "implementer"
    PRODUCT_MANAGER = "product_manager", "Product manager"
    REVIEWER = "reviewer"
    TESTER = "tester"
    DEVOPS = "devops"

    @property
    def stored(self) -> str:
        """As `Run.role` has it."""
        return "" if self == TeamRole.IMPLEMENTER else str(self.value)

    @property
    def only_answers(self) -> bool:
        return self in (TeamRole.PRODUCT_MANAGER, TeamRole.REVIEWER)


def plain_name(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.casefold())).strip()


class RoleSettings(Group):
    names: tuple[Line, ...] = Field(
        default=(), max_length=20, title="Names", description="For labels and titles. One a line."
    )
    labels: tuple[Line, ...] = Field(
        default=(), max_length=20, title="Other labels", description="Whole labels that choose it too."
    )
    model: Line = Field(default="", title="Model", description="As provider:model. Empty for the default.")
    max_turns: int = Field(
        default=0, ge=0, le=200, title="Turns in a stage", description="0 for the default."
    )
    instructions: Text = Field(default="", title="Additions to its prompt")
    withheld_tools: tuple[str, ...] = ()

    @field_validator("model")
    @classmethod
    def check_model(cls, spec: str) -> str:
        try:
            return spec and ":".join(split_model(spec))
        except UserError as error:
            raise ValueError(str(error).rstrip(".")) from None


def named(*names: str) -> tuple[str, ...]:
    """A role's own default, which stays when only another of its settings is stored."""
    usual = RoleSettings.model_fields["names"]
    return Field(default=names, max_length=20, title=usual.title, description=usual.description)


class Implementer(RoleSettings):
    names: tuple[Line, ...] = named("implementer", "implement", "dev")
    withheld_tools: tuple[ChangingTool, ...] = Field(default=(), title=WITHHELD)


class ProductManager(RoleSettings):
    names: tuple[Line, ...] = named("pm", "product manager", "epic")
    withheld_tools: tuple[AskingTool, ...] = Field(default=(), title=WITHHELD)


class Reviewer(RoleSettings):
    names: tuple[Line, ...] = named("reviewer", "review")
    withheld_tools: tuple[ToolName, ...] = Field(default=(), title=WITHHELD)


class Tester(RoleSettings):
    names: tuple[Line, ...] = named("tester", "test", "tests", "qa")
    withheld_tools: tuple[ChangingTool, ...] = Field(default=(), title=WITHHELD)


class Devops(RoleSettings):
    names: tuple[Line, ...] = named("devops", "ops", "ci")
    withheld_tools: tuple[Literal[ChangingTool, "offer_file"], ...] = Field(default=(), title=WITHHELD)


class Roles(Section):
    name = "roles"
    heading = "Roles"
    about = (
        "The label forgeai/NAME or role: NAME chooses a role, and so does a title that starts with [NAME] or "
        "NAME:, in any case. A run keeps the settings that it started with."
    )
    needs_forge = False

    implementer: Implementer = Field(
        default=Implementer(), title="Implementer", description="Makes the change, unless another is chosen."
    )
    product_manager: ProductManager = Field(
        default=ProductManager(), title="Product manager", description="Splits an issue into linked issues."
    )
    reviewer: Reviewer = Field(
        default=Reviewer(), title="Reviewer", description="Tests and reviews a person's pull request."
    )
    tester: Tester = Field(default=Tester(), title="Tester", description="Changes only test files.")
    devops: Devops = Field(
        default=Devops(), title="Devops", description="Also offers changes to protected files, as a patch."
    )

    def settings_of(self, role: TeamRole) -> RoleSettings:
        settings: RoleSettings = getattr(self, role.value)
        return settings

    @model_validator(mode="after")
    def check_one_role_a_name(self) -> Self:
        for field in ("names", "labels"):
            owners: dict[str, TeamRole] = {}
            for role in TeamRole:
                for name in getattr(self.settings_of(role), field):
                    if owners.setdefault(plain_name(name), role) != role:
                        raise ValueError(f"'{name}' stands among the {field} of two roles. Keep it for one")
        return self
