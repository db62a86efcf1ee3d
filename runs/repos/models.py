from django.conf import settings
from django.db import models
from django.utils import timezone

from policy import CommandMode, CommandRules, OwnRules, Policy


class Repository(models.Model):
    class Kind(models.TextChoices):
        GITHUB = "github", "GitHub"
        FORGEJO = "forgejo", "Forgejo or Gitea"
        GIT = "git", "Git remote"
        LOCAL = "local", "Local"
        SAMPLE = "sample", "Sample"

    kind = models.CharField(max_length=16, choices=Kind.choices)
    # A canonical URL or a real path.
    source = models.CharField(max_length=1000, unique=True)
    name = models.CharField(max_length=300)
    default_branch = models.CharField(max_length=255)
    # The fields of sandbox.ProjectSettings that an admin has set.
    project = models.JSONField(default=dict)
    # Each holds the fields of a SubProject.
    sub_projects = models.JSONField(default=list)
    # Paths that the policy would withhold, but an admin has marked as test fixtures.
    fixtures = models.JSONField(default=list)
    command_mode = models.CharField(max_length=16, default=CommandMode.OFF.value)
    command_prefixes = models.JSONField(default=list)
    plan_approval = models.BooleanField(default=False)
    # Patterns as in .gitignore. No test is due for a change that stays within them.
    docs_paths = models.JSONField(default=list)
    # An admin's word that no test is ever due. Finding none is not the same.
    no_tests = models.BooleanField(default=False)
    hidden_paths = models.JSONField(default=list)
    read_only_paths = models.JSONField(default=list)
    approver_not_requester = models.BooleanField(default=False)
    approvals_needed = models.IntegerField(default=1)
    # By the name of a `runs.repos.automation` section: what an admin has set.
    automation = models.JSONField(default=dict)
    # The providers that may be sent its code. Empty for all.
    allowed_providers = models.JSONField(default=list, db_default=[])
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        own = OwnRules(tuple(self.hidden_paths), tuple(self.read_only_paths))
        return Policy(frozenset(self.fixtures), own=own)

    @property
    def command_rules(self) -> CommandRules:
        return CommandRules(CommandMode(self.command_mode), tuple(self.command_prefixes))

    @property
    def has_pull_requests(self) -> bool:
        return self.kind in (self.Kind.GITHUB, self.Kind.FORGEJO)


class ModelDefault(models.Model):
    """An admin's choice of a model for a role."""

    # None for the whole installation.
    repository = models.ForeignKey(Repository, null=True, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=16)
    model = models.CharField(max_length=200)
    sampling = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "role"], name="one_model_default"),
            models.UniqueConstraint(
                fields=["role"], condition=models.Q(repository=None), name="one_model_default_for_all"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.model} for {self.role}"


class Grant(models.Model):
    """Lets a user use their role on one repository. Admins need none."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="grants")
    repository = models.ForeignKey(Repository, on_delete=models.CASCADE, related_name="grants")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "repository"], name="one_grant")]

    def __str__(self) -> str:
        return f"user {self.user_id} on repository {self.repository_id}"
