"""The worker: Celery wakes its dispatcher, whose threads run stages. A few more keep house."""

import gc
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import structlog
from celery import signals
from django.db import connection

from runs.budgets.prices import load_prices
from runs.core.connections import pool_connections
from runs.core.queue import ADVANCE_RUN, ANSWER_JOB, celery_app
from runs.core.schedulers import unless_scheduled
from runs.options import current_options
from runs.pipeline import presence, services
from runs.pipeline.answers import answer_job
from runs.pipeline.dispatch import Dispatcher
from runs.pipeline.housekeeping import Housekeeper
from runs.pipeline.leases import keeper
from runs.pipeline.runner import advance_run
from runs.pipeline.sweep import sweep
from runs.providers import preload_sdks

# Long enough to sit out a restart of the database.
CONNECTION_SECONDS = 30
# Work is found in the database, so a worker that has not reached the broker by then begins without it.
BROKER_SECONDS = 3

log = structlog.get_logger()


def run_worker(more_chores: Sequence[tuple[Callable[[], None], float]] = ()) -> int:
    """Blocks until SIGTERM or SIGINT, which hand this worker's runs over, and returns the exit code."""
    options = current_options()
    name = services.worker_name()
    app = celery_app()
    options.models.require_providers(options.endpoints)
    # These live to the end. Each full pass of the collector over them would hold up every run.
    gc.disable()
    preload_sdks(options.endpoints)
    load_prices()
    gc.freeze()
    gc.enable()
    gc.set_threshold(20_000)
    sandbox = services.shared_sandbox()
    stopping = threading.Event()
    # A frozen worker's row locks must not outlast its leases.
    pool_connections(wait_seconds=CONNECTION_SECONDS, stalled_seconds=max(options.lease_seconds, 10))
    dispatcher = Dispatcher(
        options.worker_threads, advance_run, answer_job, lambda: sandbox.slots.waiting > 0
    )
    dispatching = threading.Thread(target=dispatcher.serve, args=(stopping,), name="dispatch")
    register(ADVANCE_RUN, dispatcher.wake)
    register(ANSWER_JOB, dispatcher.wake)

    beginning = threading.Lock()

    def keep_house(**_: Any) -> None:
        if not beginning.acquire(blocking=False):
            return
        attempt(partial(presence.announce, name))
        chores = (
            (unless_scheduled(sweep), 1),
            (partial(presence.announce, name), 5),
            (partial(presence.report_sandbox, name), 30),
            (Housekeeper().tidy, 60),
            *more_chores,
        )
        for chore, seconds in chores:
            threading.Thread(target=repeat, args=(chore, seconds, stopping), daemon=True).start()
        dispatching.start()
        log.info("worker ready", name=name)

    def stop_work(**_: Any) -> None:
        stopping.set()
        keeper.stop_all()

    signals.worker_ready.connect(keep_house, weak=False)
    signals.worker_shutting_down.connect(stop_work, weak=False)
    # A receiver here keeps Celery from replacing the redacting log handlers with its own.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Our tasks are JSON ids, so Celery's warning about pickle as root does not apply.
    os.environ["C_FORCE_ROOT"] = "1"
    worker = app.Worker(
        hostname=name,
        pool="threads",
        concurrency=2,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    without_broker = threading.Timer(BROKER_SECONDS, keep_house)
    without_broker.start()
    try:
        worker.start()
    finally:
        without_broker.cancel()
        stop_work()
        without_broker.join()
        if dispatching.is_alive():
            dispatcher.wake()
            dispatching.join()
        sandbox.close()
        presence.withdraw(name)
    return int(worker.exitcode or 0)


def register(name: str, work: Callable[[int], None]) -> None:
    def task(row_id: int) -> None:
        try:
            work(row_id)
        finally:
            connection.close()

    celery_app().task(name=name, lazy=False, shared=False)(task)


def repeat(chore: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        attempt(chore)
        stopping.wait(seconds)


def attempt(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception:
        log.exception("a chore failed, and will be tried again")
        connection.close()
