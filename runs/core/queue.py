"""Wakes workers. A lost message costs only time: each worker also looks in the database."""

from functools import cache
from typing import TYPE_CHECKING

import structlog
from django.db import transaction

from runs.options import current_options

if TYPE_CHECKING:
    from celery import Celery

ADVANCE_RUN = "forgeai.advance_run"
ANSWER_JOB = "forgeai.answer_job"
# Actions and the keeper of leases send messages, and must not hang with a Redis that has gone silent.
BROKER_SECONDS = 2

log = structlog.get_logger()


@cache
def celery_app() -> "Celery":
    from celery import Celery

    options = current_options()
    app = Celery("forgeai", fixups=[])
    app.conf.update(
        task_ignore_result=True,
        accept_content=["json"],
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_publish_retry=False,
    )
    if options.redis_url:
        app.conf.broker_url = options.redis_url
        app.conf.broker_transport_options = {
            "socket_timeout": BROKER_SECONDS,
            "socket_connect_timeout": BROKER_SECONDS,
            "max_retries": 0,
        }
        return app

    folder = options.data_dir / "queue"
    (folder / "messages").mkdir(parents=True, exist_ok=True)
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="runs.core.file_transport:Transport",
        broker_transport_options={
            "data_folder_in": str(folder / "messages"),
            "data_folder_out": str(folder / "messages"),
            "control_folder": str(folder / "control"),
            "polling_interval": 0.02,
        },
    )
    return app


def wake_worker_for_run(run_id: int) -> None:
    transaction.on_commit(lambda: send(ADVANCE_RUN, run_id))


def wake_worker_for_job(job_id: int) -> None:
    transaction.on_commit(lambda: send(ANSWER_JOB, job_id))


def send(task: str, row_id: int) -> None:
    try:
        celery_app().send_task(task, args=[row_id], ignore_result=True)
    except Exception as error:
        log.warning(
            "could not wake a worker; it will find the work itself", task=task, id=row_id, error=repr(error)
        )
