from dataclasses import replace
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import PAGE_SIZE, Page, page_of, whole_number
from policy import UserError
from runs.audit.actors import Actor
from runs.automation.models.proposals import UNDECIDED, Proposal
from runs.automation.proposals.actions import awaiting_decision
from runs.core import selectors
from runs.core.actions.inputs import check_search_words, checked_text
from runs.core.inbox import MOST_COUNTED, WAITING, RunFilter, count_of, waits_for
from runs.core.models import SAMPLE_MODEL, Run
from runs.core.states import ACTIVE, ENDED, State
from runs.repos.models import Repository

TABS = {
    "": "All",
    "mine": "For you",
    "waiting": "Waiting",
    "running": "Running",
    "completed": "Completed",
    "stopped": "Stopped",
}
COUNTED_TABS = ("mine", "waiting", "running")
WAITING_ON_TOP = 10
UNLISTED = (
    "plan",
    "summary",
    "evidence",
    "projects",
    "revision__diff",
    "revision__evidence",
    "revision__body",
)


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    actor, tab, cursor = actor_of(request), request.GET.get("tab", ""), request.GET.get("cursor")
    if tab not in TABS:
        raise UserError("The inbox has no such tab. Open it from the menu.")
    wanted, visible = filter_of(request), selectors.visible_runs(actor)
    runs, in_tab = wanted.narrow(visible), tab_conditions(actor)
    counts = {name: count_of(runs.filter(in_tab[name])) for name in COUNTED_TABS}
    proposing = with_proposals(awaiting_decision(actor, runs))
    counts["mine"] += len(proposing)
    is_front = not tab and not cursor
    repositories = list(selectors.visible_repositories(actor).only("name", "kind").order_by("name"))
    context: dict[str, Any] = {
        "tab": tab,
        "tabs": [(name, label, shown_count(counts.get(name, 0))) for name, label in TABS.items()],
        "counts": {name: shown_count(count) for name, count in counts.items()},
        "page": listed(runs.filter(in_tab[tab]), cursor),
        "proposing": proposing if tab in ("", "mine") and not cursor else [],
        "filter": wanted,
        "is_filtered": wanted != RunFilter(),
        "states": State.choices,
        "repositories": repositories,
        "is_front": is_front,
        "has_runs": visible.exists(),
        "has_own_runs": visible.exclude(model=SAMPLE_MODEL).exclude(kind=Run.Kind.CHECK).exists(),
        "has_repository": any(one.kind != Repository.Kind.SAMPLE for one in repositories),
    }
    if is_front:
        context["mine"] = listed(runs.filter(in_tab["mine"]), size=WAITING_ON_TOP)
        # Only the newest are looked through, since for an approver there may be no other at all.
        newest = runs.filter(in_tab["waiting"]).values("pk")[:MOST_COUNTED]
        context["others"] = listed(Run.objects.filter(~in_tab["mine"], pk__in=newest), size=WAITING_ON_TOP)
    return render(request, "inbox/page.html", context)


def tab_conditions(actor: Actor) -> dict[str, Q]:
    return {
        "": Q(state__in=set(State) - WAITING),
        "mine": waits_for(actor),
        "waiting": Q(state__in=WAITING),
        "running": Q(state__in=ACTIVE),
        "completed": Q(state=State.COMPLETED),
        "stopped": Q(state__in=ENDED - {State.COMPLETED}),
    }


def filter_of(request: HttpRequest) -> RunFilter:
    text, state, repository, owner = (
        checked_text(request.GET.get(name, ""), f"filter {name}", 200)
        for name in ("q", "state", "repo", "owner")
    )
    if state and state not in State.values:
        raise UserError("A run has no such state. Choose one from the inbox's list.")
    check_search_words(text)
    return RunFilter(text, state, whole_number(repository, "repository") if repository else None, owner)


def listed(runs: QuerySet[Run], cursor: str | None = None, size: int = PAGE_SIZE) -> Page[Run]:
    """Finds the ids first: with the joins in the same query, SQLite sorts every match before it limits."""
    page = page_of(runs.select_related(None).defer(None).only("pk"), cursor, size=size)
    rows = Run.objects.filter(pk__in=[run.pk for run in page.rows] or [0]).order_by("-id")
    joined = rows.select_related("repository", "owner", "budget", "revision")
    return replace(page, rows=list(joined.defer(*UNLISTED)))


def with_proposals(runs: QuerySet[Run]) -> list[Run]:
    undecided = Proposal.objects.filter(run=OuterRef("pk"), status__in=UNDECIDED).values("run")
    counted = runs.annotate(waiting=Subquery(undecided.annotate(count=Count("pk")).values("count")))
    return list(counted.defer(*UNLISTED)[:PAGE_SIZE])


def shown_count(count: int) -> str:
    return f"{MOST_COUNTED - 1}+" if count >= MOST_COUNTED else str(count or "")
