from decimal import Decimal

from django.db import models

DEFAULT_COST_USD = Decimal(3)
DEFAULT_TOKENS = 3_000_000
DEFAULT_STEPS = 400
DEFAULT_TURNS = 40
DEFAULT_REPAIRS = 2
DEFAULT_WORK_SECONDS = 30 * 60


class Cap(models.TextChoices):
    COST = "cost"
    TOKENS = "tokens"
    STEPS = "steps"
    TURNS = "turns"
    TIME = "time"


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

    def __str__(self) -> str:
        return f"budget {self.pk}"
