from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.core.models import Run, random_key
from runs.repos.models import Repository


class Proposal(models.Model):
    """Something that an agent would write on the forge. Its texts are final, and never change."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        ISSUE = "issue"
        LABEL = "label"
        REACTION = "reaction"

    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DONE = "done"
        # An issue with its title was there already, and stands in for it.
        DUPLICATE = "duplicate"
        REFUSED = "refused"
        DECLINED = "declined"
        LAPSED = "lapsed"

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="proposals")
    repository = models.ForeignKey(Repository, on_delete=models.PROTECT, related_name="proposals")
    key = models.CharField(max_length=64)
    # Stands in its marker. Random, so that no other installation's text is taken for it.
    mark = models.CharField(max_length=16, default=random_key)
    kind = models.CharField(max_length=16, choices=Kind.choices)
    # The issue or pull request that it goes to. For an issue: the one that it became.
    number = models.BigIntegerField(null=True)
    title = models.TextField(blank=True)
    # For a label or a reaction: its name.
    body = models.TextField(blank=True)
    part_of = models.BigIntegerField(null=True)
    # The ids of earlier proposals, and the numbers of issues that exist.
    depends_on = models.JSONField(default=list)
    after_issues = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=16, choices=Status.choices, default=Status.OPEN, db_index=True)
    # Empty where the repository's settings accepted it.
    decided_by = models.CharField(max_length=150, blank=True)
    starter = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )
    started_run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    problem = models.TextField(blank=True)

    # While a worker has a claim, this is when the claim ends.
    due_at = models.DateTimeField(default=timezone.now)
    claim = models.CharField(max_length=16, blank=True)
    attempts = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_proposal_for_a_key")]
        indexes = [models.Index(fields=["repository", "key"], name="proposals_by_key")]

    def __str__(self) -> str:
        return f"proposal {self.pk} of run {self.run_id}"

    @property
    def words(self) -> str:
        match self.kind:
            case self.Kind.ISSUE:
                return f"the issue “{self.title}”"
            case self.Kind.COMMENT:
                return f"a comment on #{self.number}"
            case _:
                return f"the {self.kind} “{self.body}” on #{self.number}"

    @property
    def needs_decision(self) -> bool:
        return self.status in UNDECIDED


UNDECIDED = (Proposal.Status.OPEN, Proposal.Status.REFUSED)
ON_THE_FORGE = (Proposal.Status.DONE, Proposal.Status.DUPLICATE)
DROPPED = (Proposal.Status.DECLINED, Proposal.Status.LAPSED)
