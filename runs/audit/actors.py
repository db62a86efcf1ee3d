"""Who is acting. `runs` knows people only through this, not through the user model."""

from dataclasses import dataclass

from django.db import models


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    APPROVER = "approver"
    ADMIN = "admin"


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role | None = None
    user_id: int | None = None
    address: str = ""
    # console, api, cli or worker
    via: str = ""

    def is_at_least(self, role: Role) -> bool:
        return self.role is not None and Role.values.index(self.role) >= Role.values.index(role)


# No user name can hold brackets, so nobody can pass for these.
WORKER = Actor(name="(worker)", via="worker")
COMMAND_LINE = Actor(name="(command line)", role=Role.ADMIN, via="cli")
