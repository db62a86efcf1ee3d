"""A role that somebody names when they start a run."""

from policy import UserError
from runs.core.role_output import pull_named_in
from runs.repos.automation.roles import TeamRole, plain_name
from runs.repos.models import Repository


def checked_role(typed: str, repository: Repository, task: str, *, base: str) -> TeamRole:
    wanted = plain_name(typed) or TeamRole.IMPLEMENTER
    role = next((role for role in TeamRole if plain_name(role.value) == wanted), None)
    if role is None:
        raise UserError(f"There is no such role. Use one of: {', '.join(TeamRole.values)}.")
    if role == TeamRole.REVIEWER:
        if not repository.has_pull_requests:
            raise UserError(f"{repository.name} has no pull requests to review. Choose another role.")
        if not pull_named_in(task):
            raise UserError("Name the pull request in the task, as in: Review #12.")
        if base:
            raise UserError("A pull request is reviewed against its own base. Leave the base branch empty.")
    return role
