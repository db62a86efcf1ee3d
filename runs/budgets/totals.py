"""Moves the cost of settled calls into running totals, away from the lock under which calls reserve."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from django.db import transaction
from django.db.models import F

from runs.budgets.models import Call, Limit, Scope, Total
from runs.budgets.monthly import this_month

BATCH = 500


def sum_up_calls() -> None:
    if Limit.objects.exclude(scope=Scope.NEW_RUN).exists():
        while sum_up_a_batch() == BATCH:
            pass


@transaction.atomic
def sum_up_a_batch() -> int:
    settled = Call.objects.filter(month=this_month(), summed=False).exclude(status=Call.Status.RESERVED)
    calls = list(settled.select_for_update(skip_locked=True)[:BATCH])
    sums: defaultdict[tuple[date, int, int], Decimal] = defaultdict(Decimal)
    for call in calls:
        sums[call.month, call.repository_id, call.user_id] += call.cost_usd or 0
    # In one order, so that two of these cannot wait for each other.
    for whose in sorted(sums):
        add_to_total(*whose, sums[whose])
    return Call.objects.filter(pk__in=[call.pk for call in calls]).update(summed=True)


def add_to_total(month: date, repository_id: int, user_id: int, amount: Decimal) -> None:
    total, _ = Total.objects.get_or_create(month=month, repository_id=repository_id, user_id=user_id)
    Total.objects.filter(pk=total.pk).update(cost_usd=F("cost_usd") + amount)
