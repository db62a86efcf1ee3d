"""Which monthly caps apply to a call."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date
from decimal import Decimal
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.budgets.caps import dollars
from runs.budgets.models import Limit, Price, Scope
from runs.statements import Prepared


def this_month() -> date:
    return timezone.now().astimezone(UTC).date().replace(day=1)


def months_after(month: date, count: int) -> date:
    year, index = divmod(month.year * 12 + month.month - 1 + count, 12)
    return date(year, index + 1, 1)


@dataclass(frozen=True)
class MonthlyCap:
    whose: str
    max_cost_usd: Decimal
    # The calls that count against it.
    calls: Q

    def __str__(self) -> str:
        return f"the monthly cap of {dollars(self.max_cost_usd)} for {self.whose}"


@Prepared
def locked_limits(repository_id: int, user_id: int) -> QuerySet[Limit]:
    applying = Limit.objects.filter(
        Q(scope__in=[Scope.INSTALLATION, Scope.EACH_REPOSITORY, Scope.EACH_USER])
        | Q(scope=Scope.REPOSITORY, subject_id=repository_id)
        | Q(scope=Scope.USER, subject_id=user_id)
    )
    return applying.select_for_update().order_by("pk")


@Prepared
def all_prices() -> QuerySet[Price]:
    return Price.objects.order_by("model")


class Terms:
    """The month, the caps and the prices at one moment."""

    def __init__(self, limits: Iterable[Limit]) -> None:
        self.month = this_month()
        self.amounts = {(limit.scope, limit.subject_id): limit.max_cost_usd for limit in limits}
        self.prices = {price.model: price for price in all_prices()}

    @classmethod
    def locked(cls, repository_id: int, user_id: int) -> "Terms":
        """Calls that share a cap take turns from here to the end of the transaction."""
        return cls(locked_limits(repository_id, user_id))

    def amount(self, scope: Scope, subject_id: int = 0) -> Decimal | None:
        """A repository's or a user's own cap replaces the default, whether it is higher or lower."""
        defaults = {Scope.REPOSITORY: Scope.EACH_REPOSITORY, Scope.USER: Scope.EACH_USER}
        return self.amounts.get((scope, subject_id), self.amounts.get((defaults.get(scope, scope), 0)))

    def caps(self, repository_id: int, user_id: int) -> list[MonthlyCap]:
        candidates = (
            ("the whole installation", self.amount(Scope.INSTALLATION), Q()),
            ("this repository", self.amount(Scope.REPOSITORY, repository_id), Q(repository_id=repository_id)),
            ("the run's owner", self.amount(Scope.USER, user_id), Q(user_id=user_id)),
        )
        return [
            MonthlyCap(whose, amount, calls & Q(month=self.month))
            for whose, amount, calls in candidates
            if amount is not None
        ]

    def mark(self, repository_id: int, user_id: int) -> str:
        """Changes with anything that could let a paused run go on."""
        caps = [(cap.whose, cap.max_cost_usd) for cap in self.caps(repository_id, user_id)]
        return hashlib.sha256(repr((self.month, caps, self.price_list)).encode()).hexdigest()

    @cached_property
    def price_list(self) -> list[tuple[object, ...]]:
        return [
            (price.model, price.input_usd, price.output_usd, price.cache_read_usd, price.cache_write_usd)
            for price in self.prices.values()
        ]
