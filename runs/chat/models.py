"""A chat is a run of the kind `chat`, with these rows beside it. Whoever writes one holds the run's lock."""

from django.db import models
from django.utils import timezone

from runs.core.models import Run

DEFAULT_TURNS_RESENT = 20


class Chat(models.Model):
    class Mode(models.TextChoices):
        CHAT = "chat"
        AGENT = "agent"

    class Phase(models.TextChoices):
        IDLE = "idle", "Ready"
        QUEUED = "queued", "Waiting for a worker"
        PREPARING = "preparing", "Fetching the repository"
        THINKING = "thinking", "Thinking"
        WRITING = "writing", "Writing"
        WORKING = "working", "Using a tool"
        CARD = "card", "Waiting for Apply or Skip"
        COMPACTING = "compacting", "Summarising"
        UNDOING = "undoing", "Undoing"
        CLOSED = "closed", "Closed"

    class Work(models.TextChoices):
        REPLY = "reply"
        COMPACT = "compact"
        UNDO = "undo"

    run = models.OneToOneField(Run, primary_key=True, on_delete=models.CASCADE, related_name="chat")
    title = models.CharField(max_length=200, blank=True)
    mode = models.CharField(max_length=8, choices=Mode.choices, default=Mode.CHAT)
    # Empty for the default. The run's own `model` is the one that the last turn used.
    model = models.CharField(max_length=200, blank=True)
    agent = models.CharField(max_length=100, blank=True)
    auto_apply = models.BooleanField(default=False)
    turns_resent = models.IntegerField(default=DEFAULT_TURNS_RESENT)
    # An OpenFile, as the latest message gave it.
    open_file = models.JSONField(null=True)

    phase = models.CharField(max_length=16, choices=Phase.choices, default=Phase.QUEUED)
    phase_since = models.DateTimeField(default=timezone.now)
    # What the worker is to do, and since when the person has waited for it.
    work = models.CharField(max_length=8, choices=Work.choices, blank=True)
    work_since = models.DateTimeField(default=timezone.now)
    # The last turn was stopped or failed before its end.
    is_unfinished = models.BooleanField(default=False)
    # The number of the last event that the model has been told of.
    heard_until = models.IntegerField(default=0)

    # From the base to the run's tree.
    patch = models.BinaryField(default=b"")
    changed_paths = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"chat {self.pk}"

    @property
    def is_busy(self) -> bool:
        """A worker has something to do."""
        return self.phase not in (self.Phase.IDLE, self.Phase.CARD, self.Phase.CLOSED)

    @property
    def can_resume(self) -> bool:
        return self.is_unfinished and self.phase == self.Phase.IDLE

    def enter(self, phase: Phase, **fields: object) -> None:
        changes = {"phase": phase, "phase_since": timezone.now(), **fields}
        for name, value in changes.items():
            setattr(self, name, value)
        self.save(update_fields=list(changes))


class Card(models.Model):
    """One edit or command of the agent's, which takes effect only once it is accepted."""

    class Kind(models.TextChoices):
        EDIT = "edit"
        COMMAND = "command"

    class Status(models.TextChoices):
        PENDING = "pending"
        # By a person. The worker has yet to carry it out.
        ACCEPTED = "accepted"
        APPLIED = "applied"
        SKIPPED = "skipped"
        FAILED = "failed"
        UNDOING = "undoing"
        UNDONE = "undone"

    chat = models.ForeignKey(Chat, on_delete=models.CASCADE, related_name="cards")
    # Names the call within the chat.
    ticket = models.CharField(max_length=64)
    kind = models.CharField(max_length=8, choices=Kind.choices)
    tool = models.CharField(max_length=100)
    title = models.TextField()
    command = models.TextField(blank=True)
    # A command's is known only once it has run.
    diff = models.TextField(blank=True)
    paths = models.JSONField(default=list)
    tree_before = models.CharField(max_length=64)
    tree_after = models.CharField(max_length=64, blank=True)

    status = models.CharField(max_length=16, choices=Status.choices, default=Status.PENDING)
    is_automatic = models.BooleanField(default=False)
    comment = models.TextField(blank=True)
    # What the model was told of it.
    result = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "ticket"], name="one_card_for_a_call")]

    def __str__(self) -> str:
        return f"card {self.pk} of chat {self.chat_id}"

    @property
    def is_undoable(self) -> bool:
        """As far as the card itself goes: a later edit may still be in the way."""
        return self.status == self.Status.APPLIED and bool(self.paths)


class EarlierFile(models.Model):
    """A file as it was before a card, from which any worker can undo that card."""

    card = models.ForeignKey(Card, on_delete=models.CASCADE, related_name="earlier_files")
    path = models.TextField()
    mode = models.CharField(max_length=6)
    # None: there was no such file.
    content = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.path


class Handover(models.Model):
    """A chat's edits, proposed as a run of the kind `change`."""

    run = models.OneToOneField(Run, primary_key=True, on_delete=models.CASCADE, related_name="handover")
    chat = models.ForeignKey(Chat, on_delete=models.CASCADE, related_name="handovers")
    base_commit = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"run {self.pk} from chat {self.chat_id}"
