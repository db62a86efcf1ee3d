"""Sweeps, and does the shared chores, so that workers need not. Any number may run at once."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import structlog
from django.db import Error as DatabaseError
from django.db import connection

from runs.core import schedulers
from runs.core.queue import celery_app
from runs.pipeline.services import worker_name
from runs.pipeline.sweep import sweep
from runs.pipeline.worker import repeat

log = structlog.get_logger()

SWEEP_SECONDS = 1


def run_scheduler(
    chores: Sequence[tuple[Callable[[], None], float]],
    *,
    should_stop: Callable[[], bool],
    on_alive: Callable[[], None] = lambda: None,
) -> None:
    name, stopping = worker_name(), threading.Event()
    for chore, seconds in chores:
        threading.Thread(target=repeat, args=(chore, seconds, stopping), daemon=True).start()
    was_well = None
    try:
        while not should_stop():
            try:
                sweep_and_announce(name)
                on_alive()
            except Exception:
                if was_well is not False:
                    log.exception("the scheduler cannot work and keeps trying; workers stand in", name=name)
                connection.close()
                was_well = False
            else:
                if not was_well:
                    log.info("scheduler ready", name=name)
                was_well = True
            time.sleep(SWEEP_SECONDS)
    finally:
        stopping.set()
        with suppress(DatabaseError):
            schedulers.withdraw(name)


def sweep_and_announce(name: str) -> None:
    """In this order, so that a scheduler which cannot wake workers or sweep does not pass for alive."""
    with celery_app().connection_for_write(connect_timeout=3) as broker:
        broker.ensure_connection(max_retries=0)
    sweep()
    schedulers.announce(name)
