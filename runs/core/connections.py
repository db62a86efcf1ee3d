"""Bounds the PostgreSQL connections of a process that has many threads."""

from django.db import connection

from runs.options import current_options


def pool_connections(*, wait_seconds: float, stalled_seconds: float | None = None) -> None:
    """Call it once the database is known to answer: a pool hides why it cannot connect.

    A statement fails after `wait_seconds` without a connection. The server ends a transaction that has been
    silent for `stalled_seconds`, which frees its locks.
    """
    if open_pool := getattr(connection, "open_pool", None):
        size = current_options().database_connections
        open_pool(size, wait_seconds=wait_seconds, stalled_seconds=stalled_seconds)
