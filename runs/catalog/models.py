from django.conf import settings
from django.db import models
from django.utils import timezone

ACTIVE = ("waiting", "running")


class Listing(models.Model):
    """A provider's models, as a worker last heard them."""

    provider = models.CharField(max_length=40, unique=True)
    # Each holds the fields of a ListedModel.
    entries = models.JSONField(default=list)
    # Why the last asking failed, or empty.
    problem = models.TextField(blank=True)
    asked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"models of {self.provider}"


class ModelTask(models.Model):
    """A pull or a test. Either can outlast a job, so a worker holds it by a lease."""

    class Kind(models.TextChoices):
        PULL = "pull"
        TEST = "test"

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=8, choices=Kind.choices)
    model = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.WAITING, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    lease = models.CharField(max_length=32, blank=True)
    lease_expires_at = models.DateTimeField(null=True)
    # How many workers have taken it.
    takes = models.IntegerField(default=0)

    # The step under way, and at last the outcome.
    message = models.TextField(blank=True)
    completed_bytes = models.BigIntegerField(default=0)
    total_bytes = models.BigIntegerField(default=0)
    seconds = models.FloatField(null=True)
    # Of a test that was answered, where the price is known.
    cost_usd = models.DecimalField(max_digits=16, decimal_places=8, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "model"], condition=models.Q(status__in=ACTIVE), name="one_task_for_a_model"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.model}"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def percent(self) -> int:
        return 100 * self.completed_bytes // self.total_bytes if self.total_bytes else 0
