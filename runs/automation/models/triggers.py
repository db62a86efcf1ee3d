from typing import Any

from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from runs.core.models import Message, Run
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository


class Listener(models.Model):
    """How ForgeAI hears of one repository. Whoever holds its lease handles that repository's events."""

    repository = models.OneToOneField(Repository, primary_key=True, on_delete=models.CASCADE)
    lease = models.CharField(max_length=32, blank=True)
    lease_expires_at = models.DateTimeField(default=timezone.now)
    # Empty unless ForgeAI has installed a webhook.
    hook_url = models.CharField(max_length=1000, blank=True)
    # The next two are null while polling is off.
    polling_since = models.DateTimeField(null=True)
    poll_due_at = models.DateTimeField(null=True, db_index=True)
    # When the last poll that worked began.
    polled_at = models.DateTimeField(null=True)
    poll_problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"listener of repository {self.repository_id}"


@receiver(post_save, sender=Repository)
def follow_polling_switch(instance: Repository, update_fields: frozenset[str] | None, **_: Any) -> None:
    """In the admin's own transaction, so that polling begins at that moment even if no worker is up."""
    if "automation" not in (update_fields or ()):
        return
    row = Listener.objects.filter(repository=instance)
    if Triggers.of(instance).polling:
        Listener.objects.get_or_create(repository=instance)
        now = timezone.now()
        row.filter(polling_since=None).update(polling_since=now, poll_due_at=now, polled_at=None)
    else:
        row.update(polling_since=None, poll_due_at=None, poll_problem="")


class Delivery(models.Model):
    """One event, from a webhook or a poll, and what came of it."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        HANDLED = "handled"
        IGNORED = "ignored"
        FAILED = "failed"

    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="deliveries")
    # Made from what is signed, never from a header.
    identity = models.CharField(max_length=100)
    by_poll = models.BooleanField(default=False)
    # The forge's name for the event, such as issues.labeled.
    name = models.CharField(max_length=100)
    # A ForgeEvent, redacted. The rest of the payload is not kept. Null for what no handler hears of.
    event = models.JSONField(null=True)
    received_at = models.DateTimeField(default=timezone.now, db_index=True)

    status = models.CharField(max_length=16, choices=Status.choices, default=Status.WAITING)
    outcome = models.TextField(blank=True)
    attempts = models.IntegerField(default=0)
    # Null unless it waits.
    due_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "identity"], name="one_delivery")]

    def __str__(self) -> str:
        return f"delivery {self.pk}"

    @property
    def number(self) -> int:
        return int((self.event or {}).get("number", 0))

    @property
    def sender(self) -> str:
        return str((self.event or {}).get("sender", ""))


class Trigger(models.Model):
    """A writer's label or comment that ForgeAI has taken up. It is kept, so that none counts twice."""

    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="triggers")
    # The forge's id of the comment, or of the act of labelling.
    identity = models.CharField(max_length=100)
    number = models.BigIntegerField()
    comment_id = models.BigIntegerField(default=0)
    # A WorkRequest, until it has had its turn.
    request = models.JSONField(null=True)
    # The run that it started or reached. While it waits, the run that is ahead of it.
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="triggers")
    # If no agent reads this, the trigger still gets its turn.
    message = models.ForeignKey(Message, null=True, on_delete=models.SET_NULL, related_name="+")
    # Null unless it waits.
    due_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "identity"], name="one_trigger")]

    def __str__(self) -> str:
        return self.identity
