"""The search index. It is a cache: backups leave it out, and a sync makes it again."""

from django.db import models
from django.utils import timezone

from runs.repos.models import Repository


class Index(models.Model):
    class State(models.TextChoices):
        NEVER = "never", "Not synced"
        QUEUED = "queued", "Waiting for a worker"
        SYNCING = "syncing"
        READY = "ready"
        FAILED = "failed"

    class Phase(models.TextChoices):
        FETCHING = "fetching"
        READING = "reading"
        EMBEDDING = "embedding"

    repository = models.OneToOneField(Repository, on_delete=models.CASCADE, related_name="search_index")
    # When a worker should look at it. None while nothing calls for that.
    due_at = models.DateTimeField(null=True, db_index=True)
    # People's requests, counted, so that one made during a sync is not taken for served by it.
    requested = models.IntegerField(default=0)
    served = models.IntegerField(default=0)
    lease = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(default=timezone.now)
    phase = models.CharField(max_length=16, blank=True, choices=Phase.choices)
    done = models.IntegerField(default=0)
    total = models.IntegerField(default=0)
    new_files = models.IntegerField(default=0)
    # A digest of the path rules under which all its blobs are readable.
    rules = models.CharField(max_length=64, blank=True)
    # What the last whole sync covered.
    commit = models.CharField(max_length=40, blank=True)
    format = models.IntegerField(default=0)
    model = models.CharField(max_length=16, blank=True)
    files = models.IntegerField(default=0)
    passages = models.IntegerField(default=0)
    notice = models.TextField(blank=True)
    error = models.TextField(blank=True)
    synced_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"search index of repository {self.repository_id}"

    @property
    def state(self) -> State:
        if self.phase:
            return self.State.SYNCING
        if self.requested > self.served or (self.due_at and not self.checked_at):
            return self.State.QUEUED
        if self.error:
            return self.State.FAILED
        return self.State.READY if self.commit else self.State.NEVER

    @property
    def ranking(self) -> str:
        return "hybrid" if self.model else "keywords"


class IndexedBlob(models.Model):
    """A stored `Digest`."""

    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    passages = models.IntegerField()
    spans = models.BinaryField()
    model = models.CharField(max_length=16, blank=True)
    vectors = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_indexed_blob")]

    def __str__(self) -> str:
        return self.key
