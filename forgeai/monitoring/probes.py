"""Checks that answer in time even when what they ask hangs."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context

import structlog
from django.db import connection

from runs.options import current_options

PATIENCE_SECONDS = 2.0
# An attempt on a dead connection may never end, and must not stand for good.
ABANDON_SECONDS = 15

log = structlog.get_logger()


class Probe:
    """Callers share the attempt that is under way, so a hang does not gather a thread for each."""

    def __init__(self, name: str, check: Callable[[], bool]) -> None:
        self.name = name
        self.check = check
        self.lock = threading.Lock()
        self.attempt: Future[bool | None] | None = None
        self.started_at = 0.0

    def start(self) -> Future[bool | None]:
        """Its result is None if the check raised."""
        attempt: Future[bool | None] = Future()
        if connection.in_atomic_block:
            # Another thread would not see this transaction's rows.
            attempt.set_result(self.outcome())
            return attempt
        with self.lock:
            if (
                self.attempt
                and not self.attempt.done()
                and time.monotonic() - self.started_at < ABANDON_SECONDS
            ):
                return self.attempt
            self.attempt, self.started_at = attempt, time.monotonic()
        threading.Thread(target=copy_context().run, args=(self.run, attempt), daemon=True).start()
        return attempt

    def run(self, attempt: Future[bool | None]) -> None:
        outcome = self.outcome()
        try:
            connection.close()
        finally:
            attempt.set_result(outcome)

    def outcome(self) -> bool | None:
        try:
            return self.check()
        except Exception as error:
            log.warning("a check failed", check=self.name, error=repr(error))
            return None


def ask(*probes: Probe) -> list[bool | None]:
    """All at once. None stands for a fault, or for no answer in time."""
    attempts = [probe.start() for probe in probes]
    wait(attempts, timeout=PATIENCE_SECONDS)
    return [attempt.result() if attempt.done() else None for attempt in attempts]


def broker_answers() -> bool:
    options = current_options()
    if not options.redis_url:
        folder = options.data_dir / "queue" / "messages"
        return os.access(folder if folder.exists() else options.data_dir, os.W_OK)
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    with redis.Redis.from_url(
        options.redis_url,
        socket_timeout=PATIENCE_SECONDS,
        socket_connect_timeout=PATIENCE_SECONDS,
        retry=Retry(NoBackoff(), 0),
    ) as client:
        return bool(client.ping())


BROKER = Probe("broker", broker_answers)
