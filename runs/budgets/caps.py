"""Decides whether a run may make its next model call, and how long the reply may be."""

from decimal import Decimal

from django.db.models import QuerySet

from policy import UserError
from runs.budgets.models import Budget, Cap, Limit, Price, Scope
from runs.budgets.prices import worst_price
from runs.options import current_options
from runs.providers import Usage
from runs.statements import Prepared, update

# A reply cut shorter than this is rarely usable, so the call would be wasted.
SMALLEST_USEFUL_REPLY = 1000


class CapReachedError(Exception):
    def __init__(self, cap: Cap, message: str) -> None:
        super().__init__(message)
        self.cap = cap


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount == round(amount, 2) or amount >= 1 else f"${float(amount):.2g}"


def default_run_cap() -> Decimal:
    """What an admin has set in the console overrules the configuration."""
    limit = Limit.objects.filter(scope=Scope.NEW_RUN).first()
    return limit.max_cost_usd if limit else current_options().run_budget.cost_usd


def new_budget(max_cost_usd: Decimal) -> Budget:
    allowed = current_options().run_budget
    return Budget.objects.create(
        max_cost_usd=max_cost_usd,
        max_tokens=allowed.tokens,
        max_steps=allowed.steps,
        max_turns=allowed.turns,
        max_repairs=allowed.repairs,
        max_work_seconds=allowed.minutes * 60,
    )


def budget_by_id(budget_id: int) -> Budget:
    return budgets_with_id(budget_id)[0]


@Prepared
def budgets_with_id(budget_id: int) -> QuerySet[Budget]:
    return Budget.objects.filter(pk=budget_id)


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


def affordable_reply(
    budget: Budget,
    model: str,
    *,
    input_tokens: int,
    wanted: int,
    own: Price | None = None,
    known_cost: Decimal = Decimal(0),
) -> int:
    """The most output tokens that keep the call within the caps, even if none of its input is cached.

    `known_cost` is what the priced calls came to, in a run that also made unpriced ones.
    """
    tokens_left = budget.max_tokens - budget.tokens - input_tokens
    if tokens_left < min(wanted, SMALLEST_USEFUL_REPLY):
        raise CapReachedError(
            Cap.TOKENS,
            f"The next model call would pass the budget of {budget.max_tokens:,} tokens. "
            "Resume the run to allow more.",
        )
    spent = known_cost if budget.cost_usd is None else budget.cost_usd
    affordable = reply_within(budget.max_cost_usd - spent, model, input_tokens, min(wanted, tokens_left), own)
    if affordable is None:
        raise CapReachedError(
            Cap.COST,
            f"The next model call could pass the cost budget of {dollars(budget.max_cost_usd)} "
            f"({dollars(spent)} spent). Resume the run with a higher budget: its owner or an approver can.",
        )
    return affordable


def reply_within(money: Decimal, model: str, input_tokens: int, wanted: int, own: Price | None) -> int | None:
    """None if the money buys no useful reply. A model with no price is not limited here."""
    most = worst_price(model, input_tokens, wanted, own)
    if not most or most <= money:
        return wanted
    least = worst_price(model, input_tokens, 0, own) or Decimal(0)
    affordable = int(wanted * (money - least) / (most - least)) if most > least else 0
    return affordable if affordable >= SMALLEST_USEFUL_REPLY else None


def charge(budget: Budget, usage: Usage, price: Decimal | None) -> None:
    budget.cost_usd = None if price is None or budget.cost_usd is None else budget.cost_usd + price
    budget.tokens += usage.input_tokens + usage.output_tokens
    update(budget, "cost_usd", "tokens")


def extend(budget: Budget, *, max_cost_usd: Decimal | None) -> None:
    """Adds one more allowance to the cap that was reached. Money is only ever raised by name.

    A monthly cap is not the run's to raise: the next call checks it again.
    """
    if budget.reached == Cap.COST and (max_cost_usd is None or max_cost_usd <= budget.max_cost_usd):
        raise UserError(
            f"This run has reached its cost budget. Give a max_cost_usd above {dollars(budget.max_cost_usd)}."
        )
    budget.max_cost_usd = max_cost_usd or budget.max_cost_usd
    allowance = current_options().run_budget
    match budget.reached:
        case Cap.TOKENS:
            budget.max_tokens += allowance.tokens
        case Cap.STEPS:
            budget.max_steps += allowance.steps
        case Cap.TURNS:
            budget.max_turns += allowance.turns
        case Cap.TIME:
            budget.max_work_seconds += allowance.minutes * 60
    budget.reached = ""
    budget.save()
