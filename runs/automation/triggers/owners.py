"""On whose behalf a run goes that was asked for on the forge."""

from django.contrib.auth import get_user_model

from runs.audit.actors import Actor, Role
from runs.core.errors import ForbiddenError
from runs.core.permissions import permitted_repositories
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

REMEDY = "An admin can put that right in ForgeAI, under the repository's Settings, Automation, Triggers."


def actor_for(repository: Repository, login: str = "") -> Actor:
    """`login` is empty where no person asked. Refusals name no user, since they go out to the forge."""
    settings = Triggers.of(repository)
    name = settings.user_of(login)
    if login and not name and repository.approver_not_requester:
        raise ForbiddenError(
            "Whoever asks for a change to this repository may not approve it, and ForgeAI does not know "
            f"which of its users {login} is. {REMEDY}"
        )
    name = name or settings.owner
    if not name:
        raise ForbiddenError(f"A run needs an owner, and none is set for runs from the forge. {REMEDY}")
    return operator_for(repository, name)


def operator_for(repository: Repository, name: str) -> Actor:
    users = get_user_model().objects.filter(username__iexact=name, is_active=True)
    for user_id, username, role in users.values_list("pk", "username", "role"):
        # An operator at most: a word on the forge steers nobody else's run, and approves nothing.
        actor = Actor(username, Role.OPERATOR, user_id, via="forge", needs_no_grant=role == Role.ADMIN)
        if role != Role.VIEWER and permitted_repositories(actor).filter(pk=repository.pk).exists():
            return actor
    raise ForbiddenError(f"The user who would own this run may not start runs on this repository. {REMEDY}")
