"""Stops a long-lived process when an upgrade or a restore changes the tables under it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from forgeai.cli.database import explained_faults, require_migrated
from forgeai.data_dir import shared_use
from policy import UserError
from runs.options import current_options

WATCH_SECONDS = 1
CHANGED = "Stopped, because the database was upgraded or restored. Start the release that did that."


@contextmanager
def own_schema() -> Iterator[None]:
    """Refuses another release's tables at the start. Later it sends SIGTERM, which hands runs over."""
    done, changed = threading.Event(), threading.Event()

    def watch() -> None:
        # The connection stays open, which tells a restore on another machine that the database is in use.
        while not done.wait(WATCH_SECONDS):
            try:
                if history() != at_start:
                    changed.set()
                    os.kill(os.getpid(), signal.SIGTERM)
                    return
            except Exception:
                # The database is away, or a pool has taken the place of this connection.
                with suppress(Exception):
                    connection.close()

    with shared_use(current_options().data_dir):
        with explained_faults():
            at_start = history() if MigrationRecorder(connection).has_table() else set()
        # In this order, or an upgrade between the two would pass for our own.
        require_migrated()
        connection.close()
        threading.Thread(target=watch, name="schema", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            if changed.is_set():
                raise UserError(CHANGED)


def history() -> set[tuple[Any, ...]]:
    """With the times, which a restore changes."""
    return set(MigrationRecorder(connection).migration_qs.values_list("app", "name", "applied"))
