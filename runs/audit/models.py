from django.db import models
from django.utils import timezone


class AuditEntry(models.Model):
    """Holds names and plain ids, not foreign keys, so that it outlives what it tells of."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    address = models.CharField(max_length=64, blank=True)
    via = models.CharField(max_length=16, blank=True)
    action = models.CharField(max_length=64, db_index=True)
    target = models.CharField(max_length=300)
    run_id = models.BigIntegerField(null=True, db_index=True)
    detail = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.target}"
