from django.db import models
from django.utils import timezone

from runs.core.models import Run


class Hold(models.Model):
    """An issue or pull request that a blocked run waits for. The row goes when the wait is over."""

    class Kind(models.TextChoices):
        OVERLAP = "overlap", "Changes the same files"
        DEPENDENCY = "dependency", "Must be closed first"
        SCAFFOLD = "scaffold", "Sets the repository up first"

    # For a scaffold issue that is not open yet, and for dependencies that cannot be looked up.
    NO_NUMBER = 0

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="holds")
    kind = models.CharField(max_length=16, choices=Kind.choices)
    number = models.BigIntegerField()
    # Plain text for people, such as the files in common.
    detail = models.TextField(blank=True)
    # What is amiss, in ForgeAI's own words alone, since it goes out to the forge.
    remark = models.TextField(blank=True, default="")
    # Such a row stays, so that the run never waits for this again.
    overridden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "kind", "number"], name="one_hold")]

    def __str__(self) -> str:
        if self.number == self.NO_NUMBER:
            return "the scaffold" if self.kind == self.Kind.SCAFFOLD else "what ForgeAI cannot look up"
        return f"{'pull request' if self.kind == self.Kind.OVERLAP else 'issue'} #{self.number}"

    @property
    def url(self) -> str:
        """Both forges lead from an issue's address to the pull request of that number."""
        number = self.number or (self.run.thread.number if self.run.thread else "")
        return f"{self.run.repository.source}/issues/{number}"
