"""Reserves each call's worst case before it is made, and settles it afterwards.

Every function here runs in a transaction that already holds the run's row lock.
"""

from copy import copy
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import F, Q, QuerySet, Sum, Value

from runs.budgets import caps
from runs.budgets.counting import count_call
from runs.budgets.models import Budget, Call, Cap, Total
from runs.budgets.monthly import MonthlyCap, Terms, months_after
from runs.budgets.prices import worst_price
from runs.budgets.totals import add_to_total
from runs.providers import Usage
from runs.statements import Prepared, insert, update

RESERVED = Q(status=Call.Status.RESERVED)
SMALLEST_AMOUNT = Decimal("0.00000001")


class MonthlyCapError(caps.CapReachedError):
    def __init__(self, message: str, held_under: str) -> None:
        super().__init__(Cap.MONTHLY, message)
        self.held_under = held_under


class ReservedByOthersError(Exception):
    """The call fits what has been spent, but not together with the worst case of the calls under way."""


@dataclass(frozen=True)
class Spend:
    settled: Decimal
    reserved: Decimal


@Prepared
def calls_with_id(call_id: int) -> QuerySet[Call]:
    return Call.objects.select_for_update().filter(pk=call_id)


@Prepared
def calls_under_way(run_id: int) -> QuerySet[Call]:
    return Call.objects.filter(RESERVED, run_id=run_id)


def spend_of(calls: Q) -> Spend:
    # One statement, so that a call that is settled meanwhile is counted exactly once.
    sums = Call.objects.filter(calls).aggregate(
        settled=Sum("cost_usd", filter=~RESERVED), reserved=Sum("cost_usd", filter=RESERVED)
    )
    return Spend(exact(sums["settled"]), exact(sums["reserved"]))


def monthly_spend(cap: MonthlyCap) -> Spend:
    """As `spend_of`, and in one statement too, but from the totals and the calls that are in none yet."""
    recent = Call.objects.filter(cap.calls, summed=False).values("month")
    recent_sums = recent.annotate(
        settled=Sum("cost_usd", filter=~RESERVED), reserved=Sum("cost_usd", filter=RESERVED)
    )
    totals = Total.objects.filter(cap.calls).values("month")
    earlier_sums = totals.annotate(settled=Sum("cost_usd"), reserved=Value(Decimal(0)))
    rows = list(recent_sums.union(earlier_sums, all=True))
    return Spend(*(sum((exact(row[kind]) for row in rows), Decimal(0)) for kind in ("settled", "reserved")))


def exact(total: Decimal | None) -> Decimal:
    """SQLite sums in floating point."""
    return (total or Decimal(0)).quantize(SMALLEST_AMOUNT)


def reserve(budget: Budget, call: Call) -> Call:
    """Saves `call`, with its `output_tokens` cut to what every cap still covers."""
    terms = Terms.locked(call.repository_id, call.user_id)
    own = terms.prices.get(call.model)
    is_alone = not calls_under_way(call.run_id)
    if is_alone and budget.cost_usd is not None:
        of_run = Spend(budget.cost_usd, Decimal(0))
    else:
        of_run = spend_of(Q(run_id=call.run_id))
    allowed = caps.affordable_reply(
        budget,
        call.model,
        input_tokens=call.input_tokens,
        wanted=call.output_tokens,
        own=own,
        known_cost=of_run.settled,
    )
    rooms = [("the run's own budget", budget.max_cost_usd, of_run)]
    for cap in terms.caps(call.repository_id, call.user_id):
        spend = monthly_spend(cap)
        allowed = within_monthly_cap(call, allowed, cap, spend, terms)
        rooms.append((str(cap), cap.max_cost_usd, spend))

    call.month, call.status, call.output_tokens = terms.month, Call.Status.RESERVED, allowed
    call.cost_usd = worst_price(call.model, call.input_tokens, allowed, own)
    for name, most, spend in rooms:
        if call.cost_usd and spend.reserved and spend.settled + spend.reserved + call.cost_usd > most:
            raise ReservedByOthersError(
                f"Waiting for other model calls, which have reserved the rest of {name}."
            )
    if not is_alone:
        check_reserved_tokens(budget, call)
    insert(call)
    return call


def check_reserved_tokens(budget: Budget, call: Call) -> None:
    under_way = Call.objects.filter(RESERVED, run_id=call.run_id)
    tokens = under_way.aggregate(all=Sum(F("input_tokens") + F("output_tokens"), default=0))["all"]
    if budget.tokens + tokens + call.tokens > budget.max_tokens:
        raise ReservedByOthersError("Waiting for this run's other model calls, which may use up its tokens.")


def within_monthly_cap(call: Call, wanted: int, cap: MonthlyCap, spend: Spend, terms: Terms) -> int:
    own = terms.prices.get(call.model)
    if worst_price(call.model, call.input_tokens, wanted, own) is None:
        problem = (
            f"{call.model} has no known price, so {cap} could not hold. An admin can set its price on the "
            "Budgets page (0 for a model that costs nothing). The run then goes on by itself."
        )
    elif allowed := caps.reply_within(
        cap.max_cost_usd - spend.settled, call.model, call.input_tokens, wanted, own
    ):
        return allowed
    else:
        problem = (
            f"The next model call could pass {cap}. The work so far is kept. The run goes on by itself when "
            f"an admin raises that cap on the Budgets page, or on 1 {months_after(terms.month, 1):%B} (UTC)."
        )
    raise MonthlyCapError(problem, terms.mark(call.repository_id, call.user_id))


def settle(budget: Budget, call_id: int, usage: Usage, cost: Decimal | None, status: Call.Status) -> None:
    """Replaces the reservation, or the estimate that a sweep has made of it meanwhile."""
    before = take_back(budget, call_id)
    call = copy(before)
    call.status, call.cost_usd = status, None if cost is None else exact(cost)
    call.input_tokens, call.output_tokens = usage.input_tokens, usage.output_tokens
    call.cache_read_tokens, call.cache_write_tokens = usage.cache_read_tokens, usage.cache_write_tokens
    update(call)
    count_call(before, call)
    caps.charge(budget, usage, call.cost_usd)


def release(budget: Budget, call_id: int) -> None:
    """For a call that the provider refused or never got."""
    call = take_back(budget, call_id)
    count_call(call, None)
    call.delete()
    budget.save(update_fields=["cost_usd", "tokens"])


def take_back(budget: Budget, call_id: int) -> Call:
    [call] = calls_with_id(call_id)
    if call.summed:
        add_to_total(call.month, call.repository_id, call.user_id, -(call.cost_usd or Decimal(0)))
        call.summed = False
    if call.status != Call.Status.RESERVED:
        budget.tokens -= call.tokens
        if budget.cost_usd is not None and call.cost_usd is not None:
            budget.cost_usd -= call.cost_usd
    return call
