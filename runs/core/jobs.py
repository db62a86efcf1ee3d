"""Asks a worker a question and waits for the answer."""

import time
from typing import Any

from policy import OutageError, UserError
from runs.core.models import Job
from runs.core.queue import wake_worker_for_job
from runs.options import current_options

TAKE_SECONDS = 20
ANSWER_SECONDS = 60
POLL_SECONDS = 0.02


def ask_worker(kind: str, **question: Any) -> dict[str, Any]:
    """Never call it inside a transaction: the worker would not see the question."""
    job = Job.objects.create(kind=kind, question=question)
    wake_worker_for_job(job.pk)
    started = asked = time.monotonic()
    patience = min(current_options().lease_seconds, TAKE_SECONDS)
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
                case Job.Status.WAITING if asked == started and waited > TAKE_SECONDS:
                    raise OutageError("No worker answered. Start one with `forgeai worker`, then try again.")
                case _ if waited > ANSWER_SECONDS:
                    raise OutageError(f"The worker had no answer in {ANSWER_SECONDS} seconds. Try again.")
                case Job.Status.TAKEN if time.monotonic() - asked > patience:
                    ask_again(job)
                    asked, patience = time.monotonic(), 2 * patience
            time.sleep(POLL_SECONDS)
    finally:
        job.delete()


def ask_again(job: Job) -> None:
    """Its worker may have died. A job changes nothing, so it does no harm if that one was only slow."""
    if Job.objects.filter(pk=job.pk, status=Job.Status.TAKEN).update(status=Job.Status.WAITING):
        wake_worker_for_job(job.pk)
