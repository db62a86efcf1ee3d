"""Chooses the role and the kind of run for a request. It asks no forge: the web process calls it too."""

from dataclasses import dataclass

from policy import UserError
from runs.automation.roles.choosing import role_of_label, role_of_labels, role_of_title
from runs.automation.triggers.request import WorkRequest
from runs.core.models import Run
from runs.repos.automation.roles import Roles, TeamRole
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository


@dataclass(frozen=True)
class Assignment:
    role: str = ""
    kind: Run.Kind = Run.Kind.CHANGE


def assignment_for(repository: Repository, request: WorkRequest) -> Assignment:
    roles = Roles.of(repository)
    role = role_of_labels(roles, request.labels)
    if request.is_pull:
        # Its title chooses nothing: `test: cover the parser` says what the author did.
        if role not in (None, TeamRole.REVIEWER):
            raise UserError(
                "ForgeAI only reviews a person's pull request. Take the other role's label off, "
                "or open an issue for the change."
            )
        role = TeamRole.REVIEWER
    else:
        role = role or role_of_title(roles, request.title) or TeamRole.IMPLEMENTER
        if role == TeamRole.REVIEWER:
            raise UserError(
                "The reviewer reviews pull requests, and this is an issue. Ask on the pull request, "
                "or change the label or the title that chose it."
            )
    return Assignment(role.stored, Run.Kind.ANSWER if role.only_answers else Run.Kind.CHANGE)


def starts_a_run(repository: Repository, label: str) -> bool:
    """The trigger's own label, or one such as forgeai/pm, which names a role as well."""
    own, label = Triggers.of(repository).label.lower(), label.lower()
    names_role = label.startswith("forgeai") and role_of_label(Roles.of(repository), label) is not None
    return bool(own) and (label == own or names_role)
