"""Ties a worker's log lines to the request that caused its work.

The id travels in the row, not in the queue's message, so it outlasts a lost message or worker.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from structlog.contextvars import bound_contextvars, get_contextvars


def current_request_id() -> str:
    return str(get_contextvars().get("request_id", ""))


@contextmanager
def caused_by(request_id: str) -> Iterator[None]:
    with bound_contextvars(**({"request_id": request_id} if request_id else {})):
        yield
