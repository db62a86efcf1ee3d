"""Decides whether a run may make its next model call, and how long the reply may be."""

from decimal import Decimal

from policy import UserError
from runs.budgets import models
from runs.budgets.models import Budget, Cap
from runs.budgets.prices import price_of
from runs.providers import Usage

# A reply cut shorter than this is rarely usable, so the call would be wasted.
SMALLEST_USEFUL_REPLY = 1000


class CapReachedError(Exception):
    def __init__(self, cap: Cap, message: str) -> None:
        super().__init__(message)
        self.cap = cap


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount == round(amount, 2) or amount >= 1 else f"${float(amount):.2g}"


def check_time(budget: Budget) -> None:
    if budget.work_seconds >= budget.max_work_seconds:
        raise used_up(Cap.TIME, f"{budget.max_work_seconds // 60} minutes of work")


def check_effort(budget: Budget, *, turns_in_stage: int) -> None:
    check_time(budget)
    if budget.steps >= budget.max_steps:
        raise used_up(Cap.STEPS, f"{budget.max_steps} steps")
    if turns_in_stage >= budget.max_turns:
        raise used_up(Cap.TURNS, f"{budget.max_turns} turns in one stage")


def used_up(cap: Cap, allowance: str) -> CapReachedError:
    return CapReachedError(cap, f"The run has used its budget of {allowance}. Resume it to allow more.")


def affordable_reply(budget: Budget, model: str, *, input_tokens: int, wanted: int) -> int:
    """The most output tokens that keep the call within the caps, even if none of its input is cached."""
    tokens_left = budget.max_tokens - budget.tokens - input_tokens
    if tokens_left < SMALLEST_USEFUL_REPLY:
        raise CapReachedError(
            Cap.TOKENS,
            f"The next model call would pass the budget of {budget.max_tokens:,} tokens. "
            "Resume the run to allow more.",
        )
    wanted = min(wanted, tokens_left)

    request = Usage(input_tokens=input_tokens, cache_write_tokens=input_tokens)
    least = price_of(model, request)
    most = price_of(model, request.model_copy(update={"output_tokens": wanted}))
    if least is None or most is None or budget.cost_usd is None:
        return wanted
    money_left = budget.max_cost_usd - budget.cost_usd
    if most <= money_left:
        return wanted
    affordable = int(wanted * (money_left - least) / (most - least)) if most > least else 0
    if affordable < SMALLEST_USEFUL_REPLY:
        raise CapReachedError(
            Cap.COST,
            f"The next model call could pass the cost budget of {dollars(budget.max_cost_usd)} "
            f"({dollars(budget.cost_usd)} spent). Resume the run with a higher budget.",
        )
    return affordable


def charge(budget: Budget, usage: Usage, price: Decimal | None) -> None:
    budget.cost_usd = None if price is None or budget.cost_usd is None else budget.cost_usd + price
    budget.tokens += usage.input_tokens + usage.output_tokens
    budget.save(update_fields=["cost_usd", "tokens"])


def extend(budget: Budget, *, max_cost_usd: Decimal | None) -> None:
    """Adds one more allowance to the cap that was reached. Money is only ever raised by name."""
    if budget.reached == Cap.COST and (max_cost_usd is None or max_cost_usd <= budget.max_cost_usd):
        raise UserError(
            f"This run has reached its cost budget. Give a max_cost_usd above {dollars(budget.max_cost_usd)}."
        )
    budget.max_cost_usd = max_cost_usd or budget.max_cost_usd
    match budget.reached:
        case Cap.TOKENS:
            budget.max_tokens += models.DEFAULT_TOKENS
        case Cap.STEPS:
            budget.max_steps += models.DEFAULT_STEPS
        case Cap.TURNS:
            budget.max_turns += models.DEFAULT_TURNS
        case Cap.TIME:
            budget.max_work_seconds += models.DEFAULT_WORK_SECONDS
    budget.reached = ""
    budget.save()
