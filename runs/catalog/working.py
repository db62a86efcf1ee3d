"""The worker's side of pulls and tests."""

import secrets
import threading
import time
from datetime import timedelta
from typing import Any

import structlog
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from policy import OutageError, StoppedError, UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.catalog.listings import expire_listing
from runs.catalog.models import ACTIVE, ModelTask
from runs.catalog.trial import try_model
from runs.options import current_options
from runs.providers import PullProgress, abilities, pull_model, split_model
from runs.providers.endpoints import endpoint_of
from runs.statements import Prepared

BEAT_SECONDS = 0.5
# Ollama goes on from what it has. A second test could be paid for twice.
MOST_TAKES: dict[str, int] = {ModelTask.Kind.PULL: 3, ModelTask.Kind.TEST: 1}
UNHELD = Q(status__in=ACTIVE) & (Q(lease_expires_at=None) | Q(lease_expires_at__lt=Now()))

log = structlog.get_logger()


@Prepared
def unheld_tasks() -> QuerySet[ModelTask]:
    return ModelTask.objects.filter(UNHELD).order_by("pk")


def take_model_tasks() -> list[threading.Thread]:
    """Each gets a thread of its own, which takes none from a run."""
    threads = []
    for task in unheld_tasks():
        # Another worker may have the provider.
        if split_model(task.model)[0] in current_options().endpoints and (held := HeldTask(task)).claim():
            threads.append(threading.Thread(target=held.work, name=f"model-{task.kind}", daemon=True))
            threads[-1].start()
    return threads


def attend_to_models() -> None:
    take_model_tasks()


def next_expiry() -> Combinable:
    return Now() + timedelta(seconds=current_options().lease_seconds)


class HeldTask:
    def __init__(self, task: ModelTask) -> None:
        self.task = task
        self.token = secrets.token_hex(16)
        self.ours = ModelTask.objects.filter(pk=task.pk, lease=self.token)
        self.started_at = self.beaten_at = time.monotonic()
        self.progress: dict[str, Any] = {}

    def claim(self) -> bool:
        unheld = ModelTask.objects.filter(UNHELD, pk=self.task.pk, takes=self.task.takes)
        running = ModelTask.Status.RUNNING
        return bool(
            unheld.update(
                status=running, lease=self.token, lease_expires_at=next_expiry(), takes=F("takes") + 1
            )
        )

    def work(self) -> None:
        try:
            self.end(ModelTask.Status.SUCCEEDED, self.carry_out())
        except StoppedError:
            pass
        except (UserError, OutageError) as fault:
            self.end(ModelTask.Status.FAILED, str(fault))
        except DatabaseError as fault:
            log.warning("the database failed; the task's lease will run out", error=repr(fault))
        except Exception:
            log.exception("a fault of our own", task=self.task.pk)
            self.end(ModelTask.Status.FAILED, "The worker hit a fault; its log has the details.")
        finally:
            connection.close()

    def carry_out(self) -> str:
        task = self.task
        if task.takes >= MOST_TAKES[task.kind]:
            raise OutageError(f"The worker stopped during the {task.kind}. Start it again.")
        return self.pull() if task.kind == ModelTask.Kind.PULL else self.test()

    def pull(self) -> str:
        provider, name = split_model(self.task.model)
        endpoint = endpoint_of(provider, current_options().endpoints)
        pull_model(endpoint, name, self.note_progress, should_stop=self.is_lost)
        abilities.forget()
        expire_listing(provider)
        return "Ready to use."

    def test(self) -> str:
        reply, cost = try_model(self.task.model, self.task.owner_id, self.is_lost)
        self.progress = {"cost_usd": cost}
        tokens = (
            f"It answered, with {reply.usage.input_tokens:,} tokens in and {reply.usage.output_tokens:,} out."
        )
        fallback = " It has no tool calling, so agents ask it for JSON actions in the prompt."
        return tokens + fallback * reply.tools_in_prompt

    def note_progress(self, progress: PullProgress) -> None:
        self.progress = {
            "message": current_options().redactor.redact(progress.status),
            "completed_bytes": progress.completed_bytes,
            "total_bytes": progress.total_bytes,
        }

    def is_lost(self) -> bool:
        """Asked several times a second while the provider works, so it also is the heartbeat."""
        if time.monotonic() - self.beaten_at < BEAT_SECONDS:
            return False
        self.beaten_at = time.monotonic()
        return not self.ours.update(lease_expires_at=next_expiry(), **self.progress)

    @transaction.atomic
    def end(self, status: ModelTask.Status, message: str) -> None:
        task, seconds = self.task, round(time.monotonic() - self.started_at, 2)
        outcome = {
            "status": status,
            "message": current_options().redactor.redact(message),
            "seconds": seconds,
        }
        if self.ours.update(lease="", **self.progress | outcome):
            detail = self.progress | outcome
            audit.record(
                f"model.{task.kind}_ended", actor=WORKER, target=task.model, task_id=task.pk, **detail
            )
