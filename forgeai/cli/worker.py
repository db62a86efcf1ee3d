"""`forgeai worker`: the process that holds the secrets and does the work."""

import warnings

from forgeai.cli.following import follow_configuration
from forgeai.cli.health import PULSE_SECONDS, health_file, pulse
from forgeai.cli.lifeline import stop_with_parent
from forgeai.cli.schema_watch import own_schema
from forgeai.cli.startup import checked_config, installed_git, start_django, warn_of_process_driver


def work(lifeline_fd: int | None) -> int:
    stop_with_parent(lifeline_fd)
    # `up` has already said and checked these for its own worker.
    if lifeline_fd is None:
        warn_of_process_driver(checked_config())
        installed_git()
    start_django()
    with own_schema():
        return work_with_chores(under_up=lifeline_fd is not None)


def work_with_chores(*, under_up: bool) -> int:
    from celery import signals

    from forgeai.chores import SHARED_CHORES, WORKER_CHORES
    from runs.core.schedulers import unless_scheduled
    from runs.pipeline import presence, services
    from runs.pipeline.worker import run_worker

    take_signal_back = follow_configuration("worker", lambda: presence.announce(services.worker_name()))
    # On SIGHUP, Celery would restart the process.
    signals.worker_ready.connect(lambda **_: take_signal_back(), weak=False)

    chores = [*WORKER_CHORES, *((unless_scheduled(chore), seconds) for chore, seconds in SHARED_CHORES)]
    # Under `up` the health check is the web server's.
    if not under_up and health_file():
        chores.append((pulse_if_alive, PULSE_SECONDS))

    # Celery's remedy is an option that this command does not have.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    return run_worker(chores)


def pulse_if_alive() -> None:
    from runs.core.selectors import live_workers
    from runs.pipeline.services import worker_name

    if any(row.name == worker_name() for row in live_workers()):
        pulse()
