from django.db import models
from django.utils import timezone

from runs.core.models import Run
from runs.repos.models import Repository


class Note(models.Model):
    """A piece of a repository's memory. Its text is untrusted."""

    repository = models.ForeignKey(Repository, on_delete=models.PROTECT, related_name="notes")
    text = models.TextField()
    # The run that it tells of, or the compaction that wrote it.
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="notes")
    is_summary = models.BooleanField(default=False)
    # Whoever last wrote or edited it. Such a note is never compacted.
    author = models.CharField(max_length=150, blank=True)
    # Its run is still publishing. Nobody sees it yet.
    is_pending = models.BooleanField(default=False, db_index=True)
    # Rises with each edit, so that nothing overwrites a text that it has not seen.
    version = models.IntegerField(default=1)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"note {self.pk}"

    @property
    def origin(self) -> str:
        if self.author:
            return f"{'Edited' if self.run_id else 'Written'} by {self.author}"
        return "Summary of older notes" if self.is_summary else f"From run {self.run_id}"
