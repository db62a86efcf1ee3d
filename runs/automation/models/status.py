from typing import Any

from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from runs.automation.models.triggers import Trigger
from runs.core.models import Run, Thread


class StatusReport(models.Model):
    """What the forge was last told of a thread."""

    thread = models.OneToOneField(Thread, primary_key=True, on_delete=models.CASCADE, related_name="+")
    # The thread's latest.
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="+")
    # That run's `state_since` at the last report. Any other value makes the report due.
    told_of = models.DateTimeField(default=timezone.now)
    # Null once the run has ended and the forge knows.
    due_at = models.DateTimeField(null=True, db_index=True)
    # A worker is at it until then, or the forge is being spared.
    claimed_until = models.DateTimeField(default=timezone.now)
    failures = models.IntegerField(default=0)

    comment = models.TextField(blank=True)
    # Null while they are being changed.
    labels = models.JSONField(null=True, default=list)
    # Noted before the label goes on, and only if the issue lacks it.
    put_blocked_on = models.BooleanField(default=False)
    # Each is "COMMENT_ID:REACTION", with 0 for the issue itself.
    reactions = models.JSONField(default=list)
    # The writes of the last minute, as seconds since 1970, and when the last was.
    writes = models.JSONField(default=list)
    wrote_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"status of thread {self.thread_id}"


@receiver(post_save, sender=Trigger)
def react_soon(instance: Trigger, **_: Any) -> None:
    StatusReport.objects.filter(run=instance.run_id).update(due_at=timezone.now())
