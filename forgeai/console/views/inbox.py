from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from policy import UserError
from runs.core import selectors
from runs.core.models import SAMPLE_MODEL, Run
from runs.core.states import ACTIVE, AWAITING_DECISION, ENDED, WAITS, State
from runs.repos.models import Repository

WAITING = AWAITING_DECISION | WAITS
TABS = {
    "": ("All", frozenset(State) - WAITING),
    "waiting": ("Waiting", WAITING),
    "running": ("Running", ACTIVE),
    "completed": ("Completed", frozenset({State.COMPLETED})),
    "stopped": ("Stopped", ENDED - {State.COMPLETED}),
}
WAITING_ON_TOP = 20


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    actor, tab, cursor = actor_of(request), request.GET.get("tab", ""), request.GET.get("cursor")
    if tab not in TABS:
        raise UserError("The inbox has no such tab. Open it from the menu.")
    runs = selectors.visible_runs(actor)
    counts = {name: runs.filter(state__in=TABS[name][1]).count() for name in ("waiting", "running")}
    is_front = not tab and not cursor
    repositories = selectors.visible_repositories(actor).exclude(kind=Repository.Kind.SAMPLE)
    context = {
        "tab": tab,
        "tabs": [(name, label, counts.get(name)) for name, (label, _) in TABS.items()],
        "counts": counts,
        "waiting": list(runs.filter(state__in=WAITING)[:WAITING_ON_TOP]) if is_front else [],
        "page": page_of(runs.filter(state__in=TABS[tab][1]), cursor),
        "is_front": is_front,
        "has_runs": runs.exists(),
        "has_own_runs": runs.exclude(model=SAMPLE_MODEL).exclude(kind=Run.Kind.CHECK).exists(),
        "has_repository": repositories.exists(),
    }
    return render(request, "inbox/page.html", context)
