"""The variables that give a new run its caps."""

from decimal import Decimal

from pydantic import BaseModel, Field

from runs.options.run_budget import RunBudget


class BudgetVariables(BaseModel):
    run_cost_usd: Decimal = Field(default=RunBudget.cost_usd, gt=0, le=10_000, decimal_places=8)
    run_tokens: int = Field(default=RunBudget.tokens, ge=10_000, le=10**12)
    run_steps: int = Field(default=RunBudget.steps, ge=1, le=100_000)
    run_turns: int = Field(default=RunBudget.turns, ge=1, le=100_000)
    run_repairs: int = Field(default=RunBudget.repairs, ge=0, le=100)
    run_minutes: int = Field(default=RunBudget.minutes, ge=1, le=10_000)

    @property
    def run_budget(self) -> RunBudget:
        return RunBudget(
            self.run_cost_usd,
            self.run_tokens,
            self.run_steps,
            self.run_turns,
            self.run_repairs,
            self.run_minutes,
        )
