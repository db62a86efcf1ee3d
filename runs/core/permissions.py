"""Who may do what. Pages ask the same questions as actions, so no button leads to a refusal."""

from runs.audit.actors import Actor, Role
from runs.core.errors import ForbiddenError
from runs.core.models import Run


def require_role(actor: Actor, role: Role, to: str) -> None:
    if not actor.is_at_least(role):
        raise ForbiddenError(f"You need the {role.value} role to {to}. Ask an admin for it.")


def may_steer(actor: Actor, run: Run) -> bool:
    """Steering is all that publishes nothing: plan approval, asking for changes, cancel and resume."""
    is_owner = actor.user_id == run.owner_id and actor.is_at_least(Role.OPERATOR)
    return is_owner or actor.is_at_least(Role.APPROVER)


def may_decide(actor: Actor) -> bool:
    """Approving needs a person to name, so the command line's admin rights are not enough."""
    return actor.user_id is not None and actor.is_at_least(Role.APPROVER)
