from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class RunBudget:
    """What a new run may use. A run keeps the caps that it started with."""

    cost_usd: Decimal = Decimal(3)
    tokens: int = 3_000_000
    steps: int = 400
    turns: int = 40
    repairs: int = 2
    minutes: int = 30
