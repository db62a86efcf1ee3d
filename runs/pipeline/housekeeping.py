"""A worker's chores in Docker: what dead workers and finished runs left, and the cache's size."""

from datetime import timedelta

import structlog
from django.utils import timezone

from runs.core.models import Run, Worker
from runs.core.states import ENDED, State
from runs.pipeline import services
from sandbox import SandboxUnavailableError

log = structlog.get_logger()

# Far longer than the console waits, since taking a slow worker's containers would spoil its runs.
DEAD_AFTER = timedelta(minutes=2)
# Few chats are ever closed. One that goes on after this installs again.
CHAT_LEFT_AFTER = timedelta(hours=1)


class Housekeeper:
    def __init__(self) -> None:
        self._live_before: set[str] | None = None

    def tidy(self) -> None:
        sandbox = services.shared_sandbox()
        try:
            sandbox.reap(self._spared_workers())
            holders = sandbox.runs_with_environments()
            going_on = Run.objects.filter(key__in=holders).exclude(state__in=ENDED)
            going_on = going_on.exclude(
                kind=Run.Kind.CHAT,
                state=State.AWAITING_INPUT,
                state_since__lt=timezone.now() - CHAT_LEFT_AFTER,
            )
            for run in holders - set(going_on.values_list("key", flat=True)):
                sandbox.forget_run(run)
            sandbox.collect()
        except SandboxUnavailableError as error:
            # The console already says so.
            log.debug("no housekeeping without Docker", cause=str(error))

    def _spared_workers(self) -> set[str]:
        """One silent round is forgiven: when the database has been away, every worker looks dead."""
        seen = dict(Worker.objects.values_list("name", "seen_at"))
        live = {name for name, at in seen.items() if timezone.now() - at < DEAD_AFTER}
        before = set(seen) if self._live_before is None else self._live_before
        self._live_before = live
        return live | before
