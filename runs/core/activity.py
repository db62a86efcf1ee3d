"""What is going on, and what has just happened, in the runs that an actor may see."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Left

from runs.audit.actors import Actor
from runs.core.models import Event, Run
from runs.core.selectors import visible_runs
from runs.core.states import ACTIVE, ENDED, State

MOST_RUNS = 50
MOST_EVENTS = 50
SHOWN_CHARACTERS = 300
NOTABLE = (Event.Kind.STATE, Event.Kind.DECISION, Event.Kind.DENIED, Event.Kind.TESTS, Event.Kind.NOTE)


@dataclass(frozen=True)
class Working:
    run: Run
    doing: str


@dataclass(frozen=True)
class Activity:
    active: list[Working]
    active_count: int
    waiting_count: int
    recent: list[Event]


def activity_for(actor: Actor) -> Activity:
    runs = visible_runs(actor).select_related(None).defer(None)
    states = Counter(runs.filter(state__in=set(State) - ENDED).order_by().values_list("state", flat=True))
    active = working(runs)
    # The latest changes of state are those of the runs that moved last. So this never reads all events.
    moved = runs.order_by("-state_since").values_list("pk", flat=True)[:MOST_EVENTS]
    events = Event.objects.filter(run__in={*moved, *(each.run.pk for each in active)}, kind__in=NOTABLE)
    latest = list(events.order_by("-at", "-pk").values_list("pk", flat=True)[:MOST_EVENTS])
    recent = (
        Event.objects.filter(pk__in=latest)
        .select_related("run__repository")
        .only("number", "at", "kind", "text", "data", "run__task", "run__repository__name")
    )
    active_count = sum(states[state] for state in ACTIVE)
    return Activity(active, active_count, states.total() - active_count, list(recent.order_by("-at", "-pk")))


def working(runs: QuerySet[Run]) -> list[Working]:
    """The oldest first, so that rows keep their places."""
    last = Event.objects.filter(run=OuterRef("pk")).exclude(kind=Event.Kind.OUTPUT).order_by("-number")
    found = (
        runs.filter(state__in=ACTIVE)
        .select_related("repository", "owner")
        .only("task", "state", "state_since", "model", "repository__name", "owner__username")
        .annotate(doing=Subquery(last.values(start=Left("text", SHOWN_CHARACTERS))[:1]))
    )
    return [Working(run, run.doing or "") for run in found.order_by("pk")[:MOST_RUNS]]
