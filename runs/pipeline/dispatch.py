"""Chooses what this worker does next. A message only wakes it: the database says which run has its turn."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

import structlog
from django.db import connection
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from runs.core.models import Job, Run
from runs.core.states import ACTIVE, State

# Finds work whose message was lost, or went to a worker with no room.
POLL_SECONDS = 0.5
# A burst of messages makes one round.
ROUND_SECONDS = 0.02
# Threads that no long run can take.
PUBLISHING_THREADS = 8
JOB_THREADS = 4
# A worker that is short of sandbox slots leaves a run to the others for this long.
FIRST_REFUSAL = timedelta(seconds=3 * POLL_SECONDS)

log = structlog.get_logger()


class Active(NamedTuple):
    pk: int
    repository_id: int
    state: str
    state_since: datetime
    is_held: bool


class Lane:
    """Threads for one kind of work."""

    def __init__(
        self, name: str, size: int, work: Callable[[int], None], on_room: Callable[[], None]
    ) -> None:
        self.size = size
        self.work = work
        self.on_room = on_room
        self.threads = ThreadPoolExecutor(size, thread_name_prefix=name)
        self.busy: set[int] = set()
        self.started_at: dict[int, float] = {}

    @property
    def room(self) -> int:
        return self.size - len(self.busy)

    def just_tried(self) -> set[int]:
        """A row that cannot be claimed, or fails at once, must not keep the others waiting."""
        since = time.monotonic() - POLL_SECONDS
        self.started_at = {row_id: at for row_id, at in self.started_at.items() if at > since}
        return set(self.started_at)

    def start(self, row_id: int) -> None:
        self.started_at[row_id] = time.monotonic()
        self.busy.add(row_id)
        self.threads.submit(self.attend_to, row_id)

    def attend_to(self, row_id: int) -> None:
        try:
            self.work(row_id)
        except Exception:
            log.exception("work broke off, and will be taken up again", id=row_id)
        finally:
            self.busy.discard(row_id)
            self.on_room()
            connection.close()


class Dispatcher:
    """`advance` and `answer` claim their row themselves, so two workers may safely choose the same."""

    def __init__(
        self,
        threads: int,
        advance: Callable[[int], None],
        answer: Callable[[int], None],
        is_crowded: Callable[[], bool] = lambda: False,
    ) -> None:
        self.woken = threading.Event()
        self.runs = Lane("run", threads, advance, self.wake)
        self.publishing = Lane("publish", PUBLISHING_THREADS, advance, self.wake)
        self.jobs = Lane("job", JOB_THREADS, answer, self.wake)
        self.is_crowded = is_crowded
        # By repository, the number of the last turn that it had here.
        self.last_turn: dict[int, int] = {}
        self.turns = count(1)

    def wake(self, _row_id: int = 0) -> None:
        self.woken.set()

    def serve(self, stopping: threading.Event) -> None:
        """Returns once `stopping` is set and all that was started has ended."""
        while not stopping.is_set():
            self.woken.clear()
            try:
                self.dispatch()
            except Exception as error:
                log.warning("could not look for work, and will try again", error=repr(error))
                connection.close()
            time.sleep(ROUND_SECONDS)
            self.woken.wait(POLL_SECONDS)
        connection.close()
        for lane in (self.jobs, self.publishing, self.runs):
            lane.threads.shutdown()

    def dispatch(self) -> None:
        if room := self.jobs.room:
            ours = self.jobs.just_tried() | self.jobs.busy
            asked = Job.objects.filter(status=Job.Status.WAITING).exclude(pk__in=ours)
            for job_id in asked.order_by("pk").values_list("pk", flat=True)[:room]:
                self.jobs.start(job_id)
        if not (self.publishing.room or self.runs.room):
            return
        rows = Run.objects.filter(state__in=ACTIVE).annotate(is_held=Q(lease_expires_at__gt=Now()))
        active = [Active(*row) for row in rows.order_by("pk").values_list(*Active._fields)]
        self.fill(self.publishing, [run for run in active if run.state == State.PUBLISHING], None)
        left_to_others = timezone.now() - FIRST_REFUSAL if self.is_crowded() else None
        self.fill(self.runs, [run for run in active if run.state != State.PUBLISHING], left_to_others)

    def fill(self, lane: Lane, active: Iterable[Active], ready_before: datetime | None) -> None:
        tried, at_work = lane.just_tried(), Counter[int]()
        waiting: defaultdict[int, deque[int]] = defaultdict(deque)
        for run in active:
            if run.is_held or run.pk in lane.busy:
                at_work[run.repository_id] += 1
            elif run.pk not in tried and (ready_before is None or run.state_since < ready_before):
                waiting[run.repository_id].append(run.pk)
        for _ in range(min(lane.room, sum(map(len, waiting.values())))):
            chosen = self.whose_turn(waiting, at_work)
            at_work[chosen] += 1
            self.last_turn[chosen] = next(self.turns)
            lane.start(waiting[chosen].popleft())

    def whose_turn(self, waiting: Mapping[int, deque[int]], at_work: Counter[int]) -> int:
        """The repository with the fewest runs at work; of equals, the one served longest ago."""
        return min(
            (repository for repository, runs in waiting.items() if runs),
            key=lambda each: (at_work[each], self.last_turn.get(each, 0), waiting[each][0]),
        )
