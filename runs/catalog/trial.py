"""One small call to a model, paid for in the ledger. It belongs to no run and to no repository."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from django.db import transaction

from policy import UserError
from runs.budgets.counting import count_call
from runs.budgets.ledger import exact, monthly_spend
from runs.budgets.models import Call, Scope
from runs.budgets.monthly import Terms, locked_limits, this_month
from runs.budgets.prices import own_price, price_of, worst_price
from runs.options import current_options
from runs.providers import ModelRequest, Reply, Usage, abilities, open_model, split_model, window_of
from runs.providers.endpoints import endpoint_of
from runs.providers.metering import Send, billable_seconds
from runs.providers.model import CHECK_REQUEST, complete_metered

ROLE = "test"
NONE = 0
# Above what any provider adds to the prompt for its one tool.
WORST_USAGE = Usage(input_tokens=1000, output_tokens=CHECK_REQUEST.max_output_tokens)


def try_model(model: str, user_id: int, should_stop: Callable[[], bool]) -> tuple[Reply, Decimal | None]:
    """Returns the reply and its cost, where the price is known."""
    options, provider = current_options(), split_model(model)[0]
    impatient = replace(endpoint_of(provider, options.endpoints), attempts=1)
    # Whoever tests a model has often just changed its server.
    abilities.forget()
    # Ollama loads a model anew for each window, so this one is ready for a run.
    window = window_of(model, options.endpoints, options.models.windows)

    def paid(request: ModelRequest, send: Send) -> Reply:
        require_room_in_caps(model, user_id)
        try:
            reply = send(request)
        except Exception as fault:
            if billable_seconds(fault) is not None:
                charge(model, user_id, WORST_USAGE, Call.Status.ESTIMATED)
            raise
        charge(model, user_id, reply.usage, Call.Status.CHARGED)
        return reply

    served = open_model(model, {provider: impatient})
    reply = complete_metered(served, replace(CHECK_REQUEST, window=window), paid, should_stop=should_stop)
    return reply, cost_of(model, reply.usage)


@transaction.atomic
def require_room_in_caps(model: str, user_id: int) -> None:
    terms = Terms(limit for limit in locked_limits(NONE, user_id) if limit.scope != Scope.EACH_REPOSITORY)
    worst = worst_price(model, WORST_USAGE.input_tokens, WORST_USAGE.output_tokens, terms.prices.get(model))
    for cap in terms.caps(NONE, user_id):
        named = str(cap).replace("the run's owner", "you")
        if worst is None:
            raise UserError(
                f"{model} has no known price, so {named} could not hold. Set its price on the Budgets page."
            )
        spend = monthly_spend(cap)
        if worst and spend.settled + spend.reserved + worst > cap.max_cost_usd:
            raise UserError(f"The test could pass {named}. Raise that cap on the Budgets page.")


def cost_of(model: str, usage: Usage) -> Decimal | None:
    cost = price_of(model, usage, own_price(model))
    return None if cost is None else exact(cost)


@transaction.atomic
def charge(model: str, user_id: int, usage: Usage, status: Call.Status) -> None:
    call = Call.objects.create(
        run_id=NONE,
        repository_id=NONE,
        user_id=user_id,
        month=this_month(),
        model=model,
        role=ROLE,
        status=status,
        cost_usd=cost_of(model, usage),
        **usage.model_dump(),
    )
    count_call(Call(model=model, role=ROLE, status=Call.Status.RESERVED), call)
