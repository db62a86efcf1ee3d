"""Cost, runs, approval rate and time to review, of the repositories that an actor may see."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from statistics import median
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, Subquery, Sum

from policy import UserError
from runs.audit.actors import Actor
from runs.budgets.ledger import RESERVED, exact
from runs.budgets.models import Call
from runs.budgets.monthly import months_after, this_month
from runs.core.actions.inputs import checked_text
from runs.core.errors import NotFoundError
from runs.core.models import Approval, Event, Revision, Run
from runs.core.selectors import visible_repositories
from runs.core.states import State

GROUPINGS = ("month", "repository", "model")
DEFAULT_MONTHS = 6
MOST_MONTHS = 36
REVIEWS = ("run.approved", "run.rejected", "run.changes_requested")
TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


@dataclass
class Figures:
    name: str = ""
    repository_id: int | None = None
    known_cost_usd: Decimal = Decimal(0)
    calls: int = 0
    unpriced_calls: int = 0
    estimated_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    runs: int = 0
    approved: int = 0
    rejected: int = 0
    review_seconds: list[float] = field(default_factory=list)

    @property
    def cost_usd(self) -> Decimal | None:
        return None if self.unpriced_calls else self.known_cost_usd

    @property
    def decided(self) -> int:
        return self.approved + self.rejected

    @property
    def approval_rate(self) -> float | None:
        return self.approved / self.decided if self.decided else None

    @property
    def median_review_seconds(self) -> float | None:
        return median(self.review_seconds) if self.review_seconds else None


@dataclass(frozen=True)
class UsageReport:
    by: str
    since: date
    until: date
    total: Figures
    rows: list[Figures]
    # What the filters offer.
    repositories: dict[int, str]
    models: list[str]


def usage_report(
    actor: Actor, *, by: str = "", since: str = "", until: str = "", repo: str = "", model: str = ""
) -> UsageReport:
    """Takes the filters as a URL has them. Cost counts in the month of its call, a run in its first."""
    if (by := by or GROUPINGS[0]) not in GROUPINGS:
        raise UserError(f"Usage can be shown by {', '.join(GROUPINGS)}. Name one of them in `by`.")
    months = months_between(since, until)
    model = checked_text(model, "model", 200)
    visible = visible_repositories(actor)
    names = dict(visible.order_by("name").values_list("pk", "name"))
    if repo:
        if repo not in map(str, names):
            raise NotFoundError("There is no such repository that you have access to.")
        visible = visible.filter(pk=repo)
    within = Q(repository_id__in=visible.values("pk"))

    total, models = Figures("Total"), set[str]()
    groups: dict[Any, Figures] = defaultdict(Figures)
    if by == "month":
        groups.update({month: Figures() for month in months})
    for rows, add in ((spending(within, months), add_spending), (outcomes(within, months), add_outcome)):
        for row in rows:
            models.add(row["model"])
            if model in ("", row["model"]):
                add(total, row)
                add(groups[row["repository_id" if by == "repository" else by]], row)

    for key, figures in groups.items():
        if by == "repository":
            figures.name, figures.repository_id = names.get(key, f"repository {key}"), key
        else:
            figures.name = key.isoformat()[:7] if by == "month" else key or "(not chosen yet)"
    shown = list(groups.values())
    if by != "month":
        shown.sort(key=lambda figures: (-figures.known_cost_usd, -figures.runs, figures.name))
    return UsageReport(by, months[0], months[-1], total, shown, names, sorted((models | {model}) - {""}))


def months_between(since: str, until: str) -> list[date]:
    last = month_of(until) if until else this_month()
    first = month_of(since) if since else months_after(last, 1 - DEFAULT_MONTHS)
    count = (last.year - first.year) * 12 + last.month - first.month + 1
    if count < 1:
        raise UserError("The first month is after the last. Swap them.")
    if count > MOST_MONTHS:
        raise UserError(f"That is {count:,} months; the limit is {MOST_MONTHS}. Choose fewer.")
    return [months_after(first, index) for index in range(count)]


def month_of(text: str) -> date:
    if not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", text):
        raise UserError("Write a month as its year and number, such as 2026-03.")
    return date.fromisoformat(f"{text}-01")


def spending(within: Q, months: list[date]) -> Iterator[Any]:
    calls = Call.objects.filter(within, ~RESERVED, month__range=(months[0], months[-1]))
    yield from calls.values("month", "repository_id", "model").annotate(
        cost=Sum("cost_usd"),
        calls=Count("pk"),
        unpriced=Count("pk", filter=Q(cost_usd__isnull=True)),
        estimated=Count("pk", filter=Q(status=Call.Status.ESTIMATED)),
        **{f"all_{name}": Sum(name) for name in TOKEN_COUNTS},
    )


def add_spending(figures: Figures, row: dict[str, Any]) -> None:
    figures.known_cost_usd += exact(row["cost"])
    figures.calls += row["calls"]
    figures.unpriced_calls += row["unpriced"]
    figures.estimated_calls += row["estimated"]
    for name in TOKEN_COUNTS:
        setattr(figures, name, getattr(figures, name) + int(row[f"all_{name}"]))


def outcomes(within: Q, months: list[date]) -> Iterator[Any]:
    start, end = (datetime.combine(day, time(), UTC) for day in (months[0], months_after(months[-1], 1)))
    runs = Run.objects.filter(within, created_at__gte=start, created_at__lt=end)
    runs = runs.exclude(kind__in=(Run.Kind.CHECK, Run.Kind.CHAT))
    first_revision = Revision.objects.filter(run=OuterRef("pk"), number=1)
    # Decisions on a plan come before the first revision.
    reviews = Event.objects.filter(
        run=OuterRef("pk"), kind=Event.Kind.DECISION, data__action__in=REVIEWS, at__gte=OuterRef("ready_at")
    )
    rows = (
        runs.annotate(ready_at=Subquery(first_revision.values("created_at")))
        .annotate(reviewed_at=Subquery(reviews.order_by("number").values("at")[:1]))
        .annotate(is_approved=Exists(Approval.objects.filter(revision=OuterRef("revision_id"))))
        .values(
            "repository_id",
            "model",
            "created_at",
            "state",
            "left_state",
            "ready_at",
            "reviewed_at",
            "is_approved",
        )
    )
    for row in rows:
        yield {**row, "month": row["created_at"].astimezone(UTC).date().replace(day=1)}


def add_outcome(figures: Figures, row: dict[str, Any]) -> None:
    figures.runs += 1
    if row["ready_at"] is None:
        return
    has_gone_out = (
        row["state"] in (State.PUBLISHING, State.COMPLETED) or row["left_state"] == State.PUBLISHING
    )
    figures.approved += has_gone_out and row["is_approved"]
    figures.rejected += row["state"] == State.REJECTED
    if row["reviewed_at"]:
        figures.review_seconds.append((row["reviewed_at"] - row["ready_at"]).total_seconds())
