import secrets
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.budgets.models import Budget
from runs.budgets.prices import SCRIPTED_PROVIDER
from runs.core.request_ids import current_request_id
from runs.core.states import FlagKind, State, Verdict
from runs.repos.models import Repository

SAMPLE_MODEL = f"{SCRIPTED_PROVIDER}:sample"


def random_key() -> str:
    return secrets.token_hex(8)


class Thread(models.Model):
    """The work on one issue or pull request. It owns the branch and the pull request; its runs take turns."""

    class PullState(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    repository = models.ForeignKey(Repository, on_delete=models.PROTECT, related_name="threads")
    issue_number = models.BigIntegerField(null=True)
    pull_number = models.BigIntegerField(null=True)
    title = models.TextField(blank=True)
    # Empty unless the pull request is ForgeAI's own.
    branch = models.CharField(max_length=255, blank=True)
    # As the forge last said.
    pull_state = models.CharField(max_length=16, choices=PullState.choices, blank=True)
    pull_is_draft = models.BooleanField(default=True)
    pull_head = models.CharField(max_length=64, blank=True, default="")
    # Of that head: {name, state, summary, url}.
    pull_checks = models.JSONField(default=list)
    pull_read_at = models.DateTimeField(null=True)
    pull_changed_at = models.DateTimeField(default=timezone.now)
    # Why the forge could not be asked the last time, or empty.
    pull_problem = models.TextField(blank=True, default="")
    # When a worker next asks. None once the pull request is over, until an event says otherwise.
    pull_due_at = models.DateTimeField(null=True, db_index=True)
    # The comments and failed commits that have had their follow-up, or are to get none.
    pull_feedback_used = models.JSONField(default=list)
    # What was said before this, while follow-ups were switched off, starts none later.
    pull_heard_since = models.DateTimeField(null=True)
    # Those that the forge's feedback started.
    pull_follow_ups = models.IntegerField(default=0)
    branch_is_deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "issue_number"], name="one_thread_for_an_issue"),
            models.UniqueConstraint(fields=["repository", "pull_number"], name="one_thread_for_a_pull"),
        ]

    def __str__(self) -> str:
        return f"issue #{self.issue_number}" if self.issue_number else f"pull request #{self.pull_number}"

    @property
    def number(self) -> int:
        """Where its conversation began."""
        return self.issue_number or self.pull_number or 0


class Run(models.Model):
    class Kind(models.TextChoices):
        CHANGE = "change"
        CHECK = "check"
        EVAL = "eval"
        ANSWER = "answer"
        MEMORY = "memory"
        CHAT = "chat"

    # Unlike the id, unique between installations: it goes into branch names and container labels.
    key = models.CharField(max_length=16, default=random_key, unique=True)
    kind = models.CharField(max_length=16, choices=Kind.choices, default=Kind.CHANGE)
    repository = models.ForeignKey(Repository, on_delete=models.PROTECT, related_name="runs")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="runs")
    budget = models.OneToOneField(Budget, on_delete=models.PROTECT)
    task = models.TextField()
    # The next two are filled in by the worker where the requester left them to the defaults.
    model = models.CharField(max_length=200, blank=True)
    base = models.CharField(max_length=255, blank=True)
    # The requester named the model, so it serves every role.
    model_is_chosen = models.BooleanField(default=False)
    # The roles that another model than `model` serves, fixed when the run is prepared.
    role_models = models.JSONField(default=dict)
    plan_approval = models.BooleanField(default=False)
    thread = models.ForeignKey(Thread, null=True, on_delete=models.PROTECT, related_name="runs")
    # The role that a label or a title chose. Empty for an implementer.
    role = models.CharField(max_length=32, blank=True, default="")
    # The login of whoever asked for it on the forge.
    requested_by = models.CharField(max_length=200, blank=True, default="")
    # In a follow-up: the thread's branch, on whose head the change is made.
    continued_branch = models.CharField(max_length=255, blank=True, default="")
    created_at = models.DateTimeField(default=timezone.now)

    # Written by transitions alone.
    state = models.CharField(max_length=32, choices=State.choices, default=State.QUEUED, db_index=True)
    state_since = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    left_state = models.CharField(max_length=32, choices=State.choices, blank=True)
    resume_at = models.DateTimeField(null=True)
    # Counts the stages begun; a return from a wait is not a new one.
    stage = models.IntegerField(default=0)

    lease = models.CharField(max_length=32, blank=True)
    lease_expires_at = models.DateTimeField(null=True)
    # The worker that took the latest lease.
    held_by = models.CharField(max_length=200, blank=True, default="", db_default="")
    # The request that last set the run going.
    request_id = models.CharField(max_length=64, blank=True, default=current_request_id, db_default="")
    woken_at = models.DateTimeField(default=timezone.now)
    # Both count from when the run last made progress.
    outages = models.IntegerField(default=0)
    lost_workers = models.IntegerField(default=0)

    base_commit = models.CharField(max_length=64, blank=True)
    # Where the base commit lies on a pull request's branch: the commit at which that left `base`.
    trusted_commit = models.CharField(max_length=64, blank=True, default="", db_default="")
    # How to install and test each project, fixed on the base.
    projects = models.JSONField(default=list)
    # Fixed too, since providers sign replies together with the tools on offer.
    offers_commands = models.BooleanField(default=False)
    terms = models.JSONField(default=dict)
    tree = models.CharField(max_length=64, blank=True)
    # A Rebasing.
    rebasing = models.JSONField(default=dict)
    plan = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    # What opens the next agent stage: {"kind": a prompt's name, "text": untrusted text}.
    feedback = models.JSONField(null=True)
    # Of the current tree, between verifying and the revision that takes it over.
    evidence = models.JSONField(null=True)
    revision = models.OneToOneField("Revision", null=True, on_delete=models.PROTECT, related_name="+")
    pull_request_url = models.CharField(max_length=1000, blank=True, db_index=True)
    # A SetupReport, in a run of the kind `check`.
    setup_report = models.JSONField(null=True)
    # What a role gave besides a change or in place of one: a RoleOutput.
    output = models.JSONField(default=dict)

    class Meta:
        indexes = [
            # With the kind, so that counting all but the chats reads no row.
            models.Index(fields=["state", "id", "kind"], name="runs_by_state"),
            models.Index(fields=["repository", "state", "id", "kind"], name="runs_by_repository_and_state"),
            models.Index(fields=["owner", "state", "id"], name="runs_by_owner_and_state"),
            models.Index(fields=["state_since"], name="runs_by_last_move"),
        ]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def headline(self) -> str:
        return self.task.strip().partition("\n")[0][:200]

    @property
    def is_scripted(self) -> bool:
        return self.model == SAMPLE_MODEL

    @cached_property
    def allowed_providers(self) -> list[str]:
        """Its repository's limit. `lock_run` reads it along with the row."""
        return list(self.repository.allowed_providers) if self.repository_id else []


class Immutable(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {type(self).__name__} never changes; make a new one.")
        super().save(*args, **kwargs)


class Revision(Immutable):
    """All that an approval names: one commit, its evidence, its destination and the pull request's text."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="revisions")
    number = models.IntegerField()
    commit = models.CharField(max_length=64, db_index=True)
    parent = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    # With parent and tree, enough to make the same commit again on an empty disk.
    message = models.TextField()
    author_name = models.CharField(max_length=200)
    author_email = models.CharField(max_length=254)
    timestamp = models.BigIntegerField()
    # Made once, so that a worker with another key or none arrives at the same commit.
    signature = models.TextField(blank=True, default="", db_default="")
    # The fingerprint of the key.
    signed_with = models.CharField(max_length=64, blank=True, default="", db_default="")

    source = models.CharField(max_length=1000)
    base = models.CharField(max_length=255)
    branch = models.CharField(max_length=255)
    branch_pattern = models.CharField(max_length=200, blank=True, default="", db_default="")
    title = models.CharField(max_length=250)
    body = models.TextField()

    summary = models.TextField()
    diff = models.BinaryField()
    evidence = models.JSONField()
    verdict = models.CharField(max_length=16, choices=Verdict.choices)
    flags = models.JSONField(default=list)
    # By an admin's setting no test was due, so that `unverified` needs no reason.
    tests_waived = models.BooleanField(default=False)
    review_verdict = models.CharField(max_length=32)
    review_notes = models.TextField(blank=True)
    # The people whose edits led here from an agent's last revision. Empty in an agent's own.
    credited_to = models.JSONField(default=list)
    # Who last edited the title, and who the text. Their words are carried into every later revision.
    title_by = models.CharField(max_length=150, blank=True, default="")
    text_by = models.CharField(max_length=150, blank=True, default="")
    edited_text = models.TextField(blank=True, default="")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_revision_number")]

    def __str__(self) -> str:
        return f"revision {self.number} of run {self.run_id}"

    def has_flag(self, kind: FlagKind) -> bool:
        return any(flag["kind"] == kind for flag in self.flags)

    @property
    def editable_text(self) -> str:
        """The pull request's summary: the only part of `body` that a person can change."""
        return self.edited_text if self.text_by else self.summary

    @property
    def needs_override(self) -> bool:
        green = self.verdict in (Verdict.PROVEN, Verdict.PASSING)
        excused = self.tests_waived and self.verdict == Verdict.UNVERIFIED
        return not (green or excused) or self.has_flag(FlagKind.TESTS_WEAKENED)

    @property
    def is_publishable(self) -> bool:
        return not self.has_flag(FlagKind.SECRET)


class Approval(Immutable):
    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="approvals")
    approver = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    override_reason = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "approver"], name="one_approval_each")]

    def __str__(self) -> str:
        return f"approval of revision {self.revision_id}"


class Amendment(models.Model):
    """A person's own edit of a revision, which a worker turns into the next revision or refuses."""

    class Kind(models.TextChoices):
        LINES = "lines"
        REVERT = "revert"
        PATCH = "patch"
        TEXT = "text"

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPLIED = "applied"
        REFUSED = "refused"

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="amendments")
    based_on = models.ForeignKey(Revision, on_delete=models.CASCADE, related_name="+")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind.choices)
    path = models.TextField(blank=True)
    first = models.IntegerField(null=True)
    last = models.IntegerField(null=True)
    title = models.TextField(blank=True)
    # The new lines, or the pull request's new text.
    text = models.TextField(blank=True)
    patch = models.BinaryField(default=b"")
    at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=16, choices=Status.choices, default=Status.WAITING)
    refusal = models.TextField(blank=True)
    # What it changed, redacted and cut short, to tell the coder.
    diff = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"amendment {self.pk} of run {self.run_id}"

    @property
    def words(self) -> str:
        """What its author did."""
        match self.kind:
            case self.Kind.LINES if self.first == self.last:
                return f"edited line {self.first} of {self.path}"
            case self.Kind.LINES:
                return f"edited lines {self.first} to {self.last} of {self.path}"
            case self.Kind.REVERT:
                return f"reverted {self.path}"
            case self.Kind.PATCH:
                return "uploaded a patch"
            case _:
                return "edited the pull request's title or text"


class Event(models.Model):
    """A line of the timeline. Numbered within its run, since ids can commit out of order."""

    class Kind(models.TextChoices):
        STATE = "state"  # data: state, reason
        PROGRESS = "progress"
        NOTE = "note"
        MESSAGE = "message"  # what an agent said; data: role
        TOOL = "tool"  # data: role, tool, arguments, result, is_error
        DENIED = "denied"  # data: role, tool, arguments, rule, reason
        OUTPUT = "output"  # a piece of a container's output; data: label
        TESTS = "tests"  # a finished test run; data: label, passed, failed, skipped, seconds
        DECISION = "decision"  # what a person did; data: actor, action, comment
        # Only in a chat: docs/chat.md lists their data.
        USER = "user"
        DELTA = "delta"
        REPLY = "reply"
        CARD = "card"
        CARD_UPDATE = "card_update"
        ERROR = "error"

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="events")
    number = models.IntegerField()
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=16, choices=Kind.choices)
    text = models.TextField()
    data = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_event_number")]
        indexes = [models.Index(fields=["run", "kind", "number"], name="events_by_kind")]

    def __str__(self) -> str:
        return f"event {self.number} of run {self.run_id}"


class Turn(models.Model):
    """One message of an agent's conversation. Rows are only ever added."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="turns")
    conversation = models.CharField(max_length=32)
    number = models.IntegerField()
    stage = models.IntegerField()
    # JSON as text: PostgreSQL's JSON type reorders keys and refuses NUL, and signed blocks must stay exact.
    body = models.TextField()
    # The arguments of the call that ended the stage.
    outcome = models.JSONField(null=True)
    # What the loop knows of the turn beyond what the model sees.
    notes = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "conversation", "number"], name="one_turn_number")
        ]

    def __str__(self) -> str:
        return f"turn {self.number} of {self.conversation} in run {self.run_id}"


class UnfinishedTurn(models.Model):
    """The results of the coder's calls up to its last command, until the whole turn is answered."""

    run = models.OneToOneField(Run, on_delete=models.CASCADE, related_name="+")
    # JSON as text, like a turn's body.
    steps = models.TextField()

    def __str__(self) -> str:
        return f"unfinished turn of run {self.run_id}"


class ChangedFile(models.Model):
    """With the base commit, these rows rebuild the run's tree on any worker."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="changed_files")
    path = models.TextField()
    mode = models.CharField(max_length=6)
    # None: deleted.
    content = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "path"], name="one_changed_file")]

    def __str__(self) -> str:
        return self.path


class Measurement(models.Model):
    """A sandbox.SuiteResult from a fresh container, kept so that no tree is tested twice in a run."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="measurements")
    project = models.CharField(max_length=40, blank=True)
    tree = models.CharField(max_length=64)
    result = models.JSONField()
    # Of the tree and its environment, on a baseline that later runs may use.
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "project", "tree"], name="one_measurement")]

    def __str__(self) -> str:
        return f"tests of {self.tree}"


class CommandRequest(models.Model):
    """An approval card: one command of the coder's, waiting for a person's answer."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="command_requests")
    call_id = models.TextField()
    command = models.TextField()
    project = models.CharField(max_length=40, blank=True)
    # Why the policy asks.
    reason = models.TextField()
    granted = models.BooleanField(null=True)
    comment = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"command {self.pk} of run {self.run_id}"


class Attachment(models.Model):
    """A log or a screenshot that came with the task. A log is stored as redacted UTF-8."""

    TEXT = "text/plain"

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=200)
    # TEXT or an image type, told from the content and never from the upload's own claim.
    media_type = models.CharField(max_length=32)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.name


class Message(models.Model):
    """A person's words for the agent at work."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="messages")
    author = models.CharField(max_length=150)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    # The conversation that it first entered. Empty while it waits.
    delivered_to = models.CharField(max_length=32, blank=True)

    def __str__(self) -> str:
        return f"message {self.pk} of run {self.run_id}"


class Question(models.Model):
    """What an agent asked with `ask_user`."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="questions")
    role = models.CharField(max_length=16)
    call_id = models.TextField()
    text = models.TextField()
    # Both are empty until a person answers.
    answer = models.TextField(blank=True)
    answered_by = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return f"question {self.pk} of run {self.run_id}"


class Job(models.Model):
    """A question that needs a token, git or Docker, which only a worker has."""

    class Kind(models.TextChoices):
        INSPECT_REPOSITORY = "inspect_repository"
        CREATE_SAMPLE = "create_sample"
        FIND_UNTRACKED = "find_untracked"

    class Status(models.TextChoices):
        WAITING = "waiting"
        TAKEN = "taken"
        ANSWERED = "answered"
        REFUSED = "refused"
        UNAVAILABLE = "unavailable"

    kind = models.CharField(max_length=32, choices=Kind.choices)
    question = models.JSONField(default=dict)
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.WAITING)
    answer = models.JSONField(default=dict)
    request_id = models.CharField(max_length=64, blank=True, default=current_request_id, db_default="")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class Worker(models.Model):
    """What a worker can do, told without its secrets, so that the console can guide people."""

    name = models.CharField(max_length=200, unique=True)
    seen_at = models.DateTimeField(default=timezone.now)
    # The default model, or empty where none is usable.
    model = models.CharField(max_length=200, blank=True)
    # What its variables name, by role.
    role_models = models.JSONField(default=dict, db_default={})
    fallback_models = models.JSONField(default=list, db_default=[])
    providers = models.JSONField(default=list)
    forge_urls = models.JSONField(default=list)
    local_repo_roots = models.JSONField(default=list)
    # See typed_text.
    secret_digests = models.JSONField(default=list)
    sandbox_driver = models.CharField(max_length=16)
    # A fault and its remedy, or empty.
    sandbox_problem = models.TextField(blank=True)
    # Why it refused the latest edit of the configuration file, or empty.
    config_problem = models.TextField(blank=True, default="", db_default="")
    version = models.CharField(max_length=64, blank=True, default="", db_default="")
    started_at = models.DateTimeField(null=True)
    threads = models.IntegerField(default=0, db_default=0)
    sandbox_slots = models.IntegerField(default=0, db_default=0)
    sandbox_slots_in_use = models.IntegerField(default=0, db_default=0)

    def __str__(self) -> str:
        return self.name


class Scheduler(models.Model):
    """A `forgeai scheduler`. It advances no run, so it is kept apart from the workers."""

    name = models.CharField(max_length=200, unique=True)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    # A digest of where its messages go. Only workers that listen there leave the sweep to it.
    queue = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.name


class Installation(models.Model):
    """One row. Its key labels this installation's containers and volumes on a shared daemon."""

    key = models.CharField(max_length=16, default=random_key)

    def __str__(self) -> str:
        return self.key
