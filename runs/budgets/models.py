from decimal import Decimal

from django.db import models
from django.utils import timezone

from runs.options.run_budget import RunBudget

DEFAULT_COST_USD = RunBudget.cost_usd
DEFAULT_TOKENS = RunBudget.tokens
DEFAULT_STEPS = RunBudget.steps
DEFAULT_TURNS = RunBudget.turns
DEFAULT_REPAIRS = RunBudget.repairs
DEFAULT_WORK_SECONDS = RunBudget.minutes * 60


class Cap(models.TextChoices):
    COST = "cost"
    TOKENS = "tokens"
    STEPS = "steps"
    TURNS = "turns"
    TIME = "time"
    # Not the run's own: only an admin can raise it.
    MONTHLY = "monthly"


class Budget(models.Model):
    """One run's caps, and what it has used of them."""

    max_cost_usd = models.DecimalField(max_digits=14, decimal_places=8, default=DEFAULT_COST_USD)
    max_tokens = models.BigIntegerField(default=DEFAULT_TOKENS)
    max_steps = models.IntegerField(default=DEFAULT_STEPS)
    max_turns = models.IntegerField(default=DEFAULT_TURNS)
    max_repairs = models.IntegerField(default=DEFAULT_REPAIRS)
    max_work_seconds = models.IntegerField(default=DEFAULT_WORK_SECONDS)

    # None once a call had no known price: unknown is not zero.
    cost_usd = models.DecimalField(max_digits=14, decimal_places=8, null=True, default=Decimal(0))
    tokens = models.BigIntegerField(default=0)
    steps = models.IntegerField(default=0)
    repairs = models.IntegerField(default=0)
    work_seconds = models.FloatField(default=0)
    # The cap that paused the run.
    reached = models.CharField(max_length=8, choices=Cap.choices, blank=True)
    # Names the month, caps and prices under which a monthly cap paused the run. See monthly.Terms.
    held_under = models.CharField(max_length=64, blank=True, default="", db_default="")

    def __str__(self) -> str:
        return f"budget {self.pk}"


class Scope(models.TextChoices):
    INSTALLATION = "installation", "The whole installation"
    EACH_REPOSITORY = "each_repository", "Each repository"
    EACH_USER = "each_user", "Each user"
    REPOSITORY = "repository", "Repository"
    USER = "user", "User"
    # Not monthly: the cost cap of a run whose requester names none.
    NEW_RUN = "new_run", "A new run"


class Limit(models.Model):
    """A cap that an admin has set."""

    scope = models.CharField(max_length=16, choices=Scope.choices)
    # The repository or the user; 0 in the other scopes.
    subject_id = models.BigIntegerField(default=0)
    max_cost_usd = models.DecimalField(max_digits=16, decimal_places=8)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "subject_id"], name="one_limit")]

    def __str__(self) -> str:
        return f"limit on {self.scope} {self.subject_id}"


class Price(models.Model):
    """An admin's price for a model, in US dollars for a million tokens."""

    model = models.CharField(max_length=200, unique=True)
    input_usd = models.DecimalField(max_digits=14, decimal_places=8)
    output_usd = models.DecimalField(max_digits=14, decimal_places=8)
    cache_read_usd = models.DecimalField(max_digits=14, decimal_places=8)
    cache_write_usd = models.DecimalField(max_digits=14, decimal_places=8)

    def __str__(self) -> str:
        return f"price of {self.model}"


class Call(models.Model):
    """The ledger: one model call. It holds plain ids, since runs are a layer above."""

    class Status(models.TextChoices):
        # Under way: the figures are its worst case.
        RESERVED = "reserved"
        CHARGED = "charged"
        # Cut off before the provider told its usage.
        ESTIMATED = "estimated"

    run_id = models.BigIntegerField(db_index=True)
    repository_id = models.BigIntegerField()
    user_id = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)
    # The first day, in UTC.
    month = models.DateField()
    model = models.CharField(max_length=200)
    # Empty in a row that sums up a run older than the ledger.
    role = models.CharField(max_length=16, blank=True)
    status = models.CharField(max_length=16, choices=Status.choices)
    # The lease under which it was reserved.
    lease = models.CharField(max_length=32, blank=True)

    # All input, the cached parts included.
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cache_read_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    # None: the model has no known price.
    cost_usd = models.DecimalField(max_digits=16, decimal_places=8, null=True)
    # Its cost is part of a `Total`.
    summed = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [
            # Holds all that the check of a monthly cap reads.
            models.Index(
                fields=["month", "repository_id", "user_id", "status", "cost_usd"],
                condition=models.Q(summed=False),
                name="unsummed_calls",
            ),
            models.Index(
                fields=["month", "repository_id", "user_id", "status", "cost_usd"], name="spend_of_month"
            ),
            models.Index(fields=["status"], name="calls_by_status"),
        ]

    def __str__(self) -> str:
        return f"call {self.pk} of run {self.run_id}"

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Total(models.Model):
    """What the summed calls cost, so that the check of a monthly cap need not read them all."""

    month = models.DateField()
    repository_id = models.BigIntegerField()
    user_id = models.BigIntegerField()
    cost_usd = models.DecimalField(max_digits=20, decimal_places=8, default=Decimal(0))

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["month", "repository_id", "user_id"], name="one_total")
        ]

    def __str__(self) -> str:
        return f"total {self.pk}"
