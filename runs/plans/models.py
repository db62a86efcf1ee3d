from django.db import models

from runs.core.models import Run
from runs.plans.files import Mark


class Checklist(models.Model):
    """How far a run has come in its plan file. Written only under the run's lock."""

    run = models.OneToOneField(Run, on_delete=models.CASCADE, related_name="+")
    path = models.TextField()
    notes = models.JSONField(default=list)
    # Of the task that is under way, or has just failed.
    current_line = models.IntegerField(null=True)
    # The run's tree before that task. With the earlier files, any worker can go back to it.
    earlier_tree = models.CharField(max_length=64, blank=True)
    # A person wants no further task begun.
    stops = models.BooleanField(default=False)
    # From here on the run is like any other.
    is_over = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"checklist of run {self.run_id}"


class Item(models.Model):
    """A task of the plan. Its texts are redacted."""

    checklist = models.ForeignKey(Checklist, on_delete=models.CASCADE, related_name="items")
    line = models.IntegerField()
    parents = models.JSONField(default=list)
    title = models.TextField()
    details = models.TextField(blank=True)
    heading = models.TextField(blank=True)
    state = models.CharField(max_length=8)
    # As the file had it.
    first_state = models.CharField(max_length=8)
    is_skipped = models.BooleanField(default=False)
    # Why it failed the last time, or empty.
    failure = models.TextField(blank=True)
    # The coder's, once it is done.
    summary = models.TextField(blank=True)

    class Meta:
        ordering = ["line"]
        constraints = [models.UniqueConstraint(fields=["checklist", "line"], name="one_item_on_a_line")]

    def __str__(self) -> str:
        return f"line {self.line} of checklist {self.checklist_id}"

    @property
    def mark(self) -> str:
        return Mark(self.state).box

    @property
    def note(self) -> str:
        return self.failure or self.summary

    @property
    def depth(self) -> int:
        return len(self.parents)

    @property
    def was_done_here(self) -> bool:
        return self.state == Mark.DONE and self.first_state != Mark.DONE


class EarlierFile(models.Model):
    """A ChangedFile as it was before the current task."""

    checklist = models.ForeignKey(Checklist, on_delete=models.CASCADE, related_name="earlier_files")
    path = models.TextField()
    mode = models.CharField(max_length=6)
    content = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.path
