from django.db import models
from django.utils import timezone

from runs.repos.models import Repository


class OpenPull(models.Model):
    """An open pull request, whoever made it, and its files as a worker last read them."""

    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="+")
    number = models.BigIntegerField()
    title = models.TextField()
    author = models.TextField()
    base = models.TextField()
    head_commit = models.TextField()
    paths = models.JSONField(default=list)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_open_pull")]

    def __str__(self) -> str:
        return f"pull request #{self.number}"
