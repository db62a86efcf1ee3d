"""Who hears of each event, in this order. Each may hear of one twice, or late."""

from collections.abc import Callable

from runs.automation.events import ForgeEvent
from runs.automation.pulls.watching import notice_event
from runs.automation.triggers.starter import start_from_event
from runs.automation.waits.watching import notice_change
from runs.repos.models import Repository

# It may return a sentence on what it did. An OutageError is retried; a UserError fails the delivery.
Handler = Callable[[Repository, ForgeEvent], str | None]

# These only note how things stand, so they also hear of what ForgeAI did itself.
OBSERVERS: list[Handler] = [
    notice_event,
    notice_change,
]
# These may start runs, so they hear only of events that have passed the loop guards.
STARTERS: list[Handler] = [
    start_from_event,
]
