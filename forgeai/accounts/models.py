from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from runs.audit.actors import Actor, Role


class User(AbstractUser):
    role = models.CharField(max_length=16, choices=Role.choices, default=Role.VIEWER)

    def as_actor(self, *, address: str = "", via: str = "") -> Actor:
        return Actor(name=self.username, role=Role(self.role), user_id=self.pk, address=address, via=via)


class ApiToken(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"token {self.pk}"


class OneTimeLink(models.Model):
    """Sets its user's password or, with no user, creates the first admin. Using it deletes it."""

    user = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="links")
    # "first admin" or "user ID". Unique, so that racing callers cannot leave two links for one purpose.
    purpose = models.CharField(max_length=32, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"link for {self.purpose}"
