"""Sums the counts up."""

from collections import Counter, defaultdict

from django.db import transaction
from django.db.models import Count as Rows
from django.db.models import Sum

from runs.metrics.models import Count

# Short, since SQLite's other writers wait meanwhile.
BATCH = 900

Totals = dict[str, Counter[tuple[str, ...]]]


def totals() -> Totals:
    """By name and labels. One statement, so a row that is being folded is counted exactly once."""
    found: Totals = defaultdict(Counter)
    for name, labels, total in Count.objects.values_list("name", "labels").annotate(total=Sum("amount")):
        found[name][tuple(labels.split(",")) if labels else ()] = total
    return found


def fold() -> None:
    """Replaces each series' rows by their sum. Any number of processes may do so at once."""
    crowded = Count.objects.values_list("name", "labels").annotate(rows=Rows("pk")).filter(rows__gt=1)
    for name, labels, rows in list(crowded):
        for _ in range(0, rows, BATCH - 1):
            fold_batch(name, labels)


@transaction.atomic
def fold_batch(name: str, labels: str) -> None:
    free = Count.objects.select_for_update(skip_locked=True).filter(name=name, labels=labels)
    amounts = dict(free.values_list("pk", "amount")[:BATCH])
    if len(amounts) > 1:
        Count.objects.filter(pk__in=amounts).delete()
        Count.objects.create(name=name, labels=labels, amount=sum(amounts.values()))
