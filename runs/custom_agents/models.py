from django.db import models
from django.utils import timezone

from runs.repos.models import Repository


class Acceptance(models.Model):
    """An admin's word that exactly this content of a repository's file may steer its agents."""

    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=50)
    path = models.TextField()
    content = models.BinaryField()
    accepted_by = models.CharField(max_length=150)
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="one_accepted_agent")]

    def __str__(self) -> str:
        return f"agent {self.name} of repository {self.repository_id}"
