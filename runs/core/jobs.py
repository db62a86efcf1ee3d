"""Asks a worker a question and waits for the answer."""

import time
from typing import Any

from policy import OutageError, UserError
from runs.core.models import Job
from runs.core.queue import wake_worker_for_job

TAKE_SECONDS = 20
ANSWER_SECONDS = 60
POLL_SECONDS = 0.02


def ask_worker(kind: Job.Kind, **question: Any) -> dict[str, Any]:
    """Never call it inside a transaction: the worker would not see the question."""
    job = Job.objects.create(kind=kind, question=question)
    wake_worker_for_job(job.pk)
    started = time.monotonic()
    try:
        while True:
            job.refresh_from_db()
            waited = time.monotonic() - started
            match job.status:
                case Job.Status.ANSWERED:
                    return dict(job.answer)
                case Job.Status.REFUSED:
                    raise UserError(job.answer["message"])
                case Job.Status.UNAVAILABLE:
                    raise OutageError(job.answer["message"])
                case Job.Status.WAITING if waited > TAKE_SECONDS:
                    raise OutageError("No worker answered. Start one with `forgeai worker`, then try again.")
                case Job.Status.TAKEN if waited > ANSWER_SECONDS:
                    raise OutageError(f"The worker had no answer in {ANSWER_SECONDS} seconds. Try again.")
            time.sleep(POLL_SECONDS)
    finally:
        job.delete()
