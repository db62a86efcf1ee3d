from typing import Any

from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from runs.core.models import Run, random_key
from runs.repos.models import Repository


class Watch(models.Model):
    """When a worker next asks the forge about the issues for which a repository's runs wait."""

    repository = models.OneToOneField(Repository, primary_key=True, on_delete=models.CASCADE)
    # Null while no run waits.
    due_at = models.DateTimeField(null=True, db_index=True)
    # A worker is at it until then, or the forge is being spared.
    claimed_until = models.DateTimeField(default=timezone.now)
    # The numbers whose change brings the next look forward. Empty for any.
    watched = models.JSONField(default=list)
    # Why the last look failed, or empty.
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"watch on repository {self.repository_id}"


@receiver(post_save, sender=Repository)
def follow_switches(instance: Repository, update_fields: frozenset[str] | None, **_: Any) -> None:
    if "automation" in (update_fields or ()):
        Watch.objects.filter(repository=instance).exclude(due_at=None).update(due_at=timezone.now())


class Scaffold(models.Model):
    """A repository's one scaffold issue. The row stays, so that there is never a second."""

    repository = models.OneToOneField(Repository, primary_key=True, on_delete=models.CASCADE)
    # For the marker, by which it is found again if a worker dies after opening it.
    key = models.CharField(max_length=16, default=random_key)
    created_at = models.DateTimeField(default=timezone.now)
    # Null until the issue is known to be open.
    number = models.BigIntegerField(null=True)
    # Until it has been told that code has come by another way.
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return f"scaffold of repository {self.repository_id}"
