"""A worker holds a run by a lease, and each of its writes is conditional on that lease."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import structlog
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from policy import StoppedError
from runs.budgets.models import Budget
from runs.core.models import Run
from runs.core.queue import wake_worker_for_run
from runs.core.states import ACTIVE
from runs.core.transitions import lock_run
from runs.metrics.recording import time_queue_wait
from runs.options import current_options
from runs.pipeline.services import worker_name
from runs.pipeline.work_clock import WorkClock
from runs.statements import increase

# How soon a worker sees a cancel.
WATCH_SECONDS = 0.25
# Less work time than this is charged with a later write, or when the run moves.
CHARGE_SECONDS = 0.1

log = structlog.get_logger()


def database_time() -> datetime:
    """Leases go by one clock, or a worker whose own is ahead would take every run."""
    if connection.vendor == "sqlite":
        return timezone.now()
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement_timestamp()")
        now: datetime = cursor.fetchone()[0]
    return now


def next_expiry() -> datetime:
    return database_time() + timedelta(seconds=current_options().lease_seconds)


class Lease:
    def __init__(self, run_id: int, token: str, *, taken_over: bool) -> None:
        self.run_id = run_id
        self.token = token
        self.taken_over = taken_over
        self.stopped = threading.Event()
        self.clock = WorkClock()
        self.time_charged_until = self.renewed_at = time.monotonic()

    @classmethod
    @transaction.atomic
    def claim(cls, run_id: int) -> "Lease | None":
        """None if the run needs no worker or has one, so a message delivered twice does no harm."""
        run = Run.objects.select_for_update(skip_locked=True).filter(pk=run_id, state__in=ACTIVE).first()
        if run is None or (run.lease_expires_at and run.lease_expires_at > database_time()):
            return None
        lease = cls(run_id, secrets.token_hex(16), taken_over=bool(run.lease))
        time_queue_wait((timezone.now() - (run.lease_expires_at or run.woken_at)).total_seconds())
        run.lease, run.lease_expires_at = lease.token, next_expiry()
        run.lost_workers += lease.taken_over
        run.held_by = worker_name()
        run.save(update_fields=["lease", "lease_expires_at", "lost_workers", "held_by"])
        return lease

    @contextmanager
    def writing(self) -> Iterator[Run]:
        """A transaction with the run locked. Nothing slow may happen inside it."""
        with transaction.atomic():
            run = lock_run(self.run_id)
            if run.lease != self.token:
                self.stopped.set()
                raise StoppedError
            state = run.state
            if time.monotonic() - self.time_charged_until >= CHARGE_SECONDS:
                self.charge_time(run)
            yield run
            if run.state != state:
                self.charge_time(run)

    def charge_time(self, run: Run) -> None:
        now = time.monotonic()
        worked, self.time_charged_until = now - self.time_charged_until, now
        worked = max(worked - self.clock.take_excused(), 0)
        increase(Budget, run.budget_id, "work_seconds", worked)

    def confirm(self) -> None:
        """Renews the lease just before a step that the database cannot take back, such as a push."""
        held = Run.objects.filter(pk=self.run_id, lease=self.token).update(lease_expires_at=next_expiry())
        if not held or self.stopped.is_set():
            raise StoppedError

    def hand_over(self) -> None:
        """Lets another worker go on at once, if the run is still ours."""
        ours = Run.objects.filter(pk=self.run_id, lease=self.token)
        if ours.update(lease="", lease_expires_at=None, woken_at=timezone.now()):
            wake_worker_for_run(self.run_id)


def runs_under(leases: list[Lease]) -> QuerySet[Run]:
    return Run.objects.filter(
        pk__in=[lease.run_id for lease in leases], lease__in=[lease.token for lease in leases]
    )


def renew(leases: list[Lease]) -> None:
    """A locked run is left for the next round: waiting for one would let all the others run out."""
    now = time.monotonic()
    with transaction.atomic():
        unlocked = runs_under(leases).select_for_update(skip_locked=True, no_key=True)
        renewed = dict(unlocked.values_list("lease", "pk"))
        Run.objects.filter(pk__in=renewed.values()).update(lease_expires_at=next_expiry())
    for lease in leases:
        if lease.token in renewed:
            lease.renewed_at = now


class LeaseKeeper:
    """One thread for the whole worker: it renews every lease, and stops the work on those that are lost."""

    def __init__(self) -> None:
        self.leases: dict[str, Lease] = {}
        self.closing = False
        self.lock = threading.Lock()
        self.thread: threading.Thread | None = None

    @contextmanager
    def keeping(self, lease: Lease) -> Iterator[None]:
        with self.lock:
            self.leases[lease.token] = lease
            if self.closing:
                lease.stopped.set()
            if self.thread is None:
                self.thread = threading.Thread(target=self.watch, name="leases", daemon=True)
                self.thread.start()
        try:
            yield
        finally:
            with self.lock:
                del self.leases[lease.token]

    def stop_all(self) -> None:
        # Takes no lock, since it runs in a signal handler.
        self.closing = True
        for lease in list(self.leases.values()):
            lease.stopped.set()

    def watch(self) -> None:
        while leases := self.leases_or_retire():
            try:
                if self.closing:
                    # A thread may be deep in git or a forge call. Its later writes are refused.
                    for lease in leases:
                        lease.hand_over()
                due = time.monotonic() - current_options().lease_seconds / 4
                if any(lease.renewed_at < due for lease in leases):
                    renew(leases)
                held = set(runs_under(leases).values_list("lease", flat=True))
                for lease in leases:
                    if lease.token not in held:
                        lease.stopped.set()
            except Exception as error:
                log.warning("could not renew leases", error=repr(error))
                connection.close()
        connection.close()

    def leases_or_retire(self) -> list[Lease]:
        time.sleep(WATCH_SECONDS)
        with self.lock:
            if not self.leases:
                self.thread = None
            return list(self.leases.values())


keeper = LeaseKeeper()
