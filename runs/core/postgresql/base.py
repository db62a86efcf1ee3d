"""Django's PostgreSQL backend, in which a pooled connection is held for one statement or transaction only.

Django itself keeps it until the thread closes it, so a few threads that wait for a model, a container or a
forge would leave none for the rest. Nothing may rely on a session's state, such as a session's advisory lock.
"""

import select
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg_pool import ConnectionPool


class Pool(ConnectionPool):
    """Checks a connection only if the server has spoken unasked, as it does when it hangs up."""

    def open(self, wait: bool = False, timeout: float = 30.0) -> None:
        # Django calls this for each loan, and the threads would queue for the pool's lock once more.
        if self.closed or wait:
            super().open(wait, timeout)

    def getconn(self, timeout: float | None = None) -> Any:
        while True:
            connection = super().getconn(timeout)
            with suppress(psycopg.OperationalError):
                poller = select.poll()
                poller.register(connection.fileno(), select.POLLIN)
                if poller.poll(0):
                    self.check_connection(connection)
                return connection
            connection.close()
            self.putconn(connection)


class LentCursor(CursorWrapper):
    def close(self) -> None:
        try:
            self.cursor.close()
        finally:
            self.db.open_cursors.discard(self)
            self.db.give_back()


class DatabaseWrapper(base.DatabaseWrapper):
    _connection_pools: dict[str, ConnectionPool]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.open_cursors: WeakSet[LentCursor] = WeakSet()
        self.connecting = False

    def open_pool(self, size: int, *, wait_seconds: float, stalled_seconds: float | None = None) -> None:
        """For every thread of this process from now on."""

        def configure(connection: psycopg.Connection[Any]) -> None:
            self._configure_connection(connection)  # type: ignore[attr-defined]
            if stalled_seconds:
                milliseconds = str(round(stalled_seconds * 1000))
                connection.execute(
                    "SELECT set_config('idle_in_transaction_session_timeout', %s, false)", [milliseconds]
                )

        self.close()
        self._connection_pools[self.alias] = Pool(
            kwargs={**self.get_connection_params(), "autocommit": True},
            configure=configure,
            min_size=1,
            max_size=size,
            timeout=wait_seconds,
            max_idle=60,
            # Starting afresh keeps the pauses between attempts short, however long the server is away.
            reconnect_timeout=3,
            reconnect_failed=ConnectionPool.check,
            open=True,
        )
        self.settings_dict["OPTIONS"]["pool"] = True

    def connect(self) -> None:
        self.connecting = True
        try:
            super().connect()
        finally:
            self.connecting = False

    def make_cursor(self, cursor: Any) -> CursorWrapper:
        self.open_cursors.add(lent := LentCursor(cursor, self))
        return lent

    def set_autocommit(self, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        """The last thing that an outermost `atomic` does."""
        try:
            super().set_autocommit(autocommit, *args, **kwargs)
        finally:
            self.give_back()

    def get_autocommit(self) -> bool:
        """Django would take a connection to answer, and `on_commit` would hold it through its hook."""
        return (self.connection is None and not self.in_atomic_block) or super().get_autocommit()

    def run_and_clear_commit_hooks(self) -> None:
        """A hook may wait for the broker."""
        hooks = self.run_on_commit
        self.give_back()
        self.run_on_commit = hooks
        super().run_and_clear_commit_hooks()

    def give_back(self) -> None:
        in_use = self.connecting or self.in_atomic_block or not self.autocommit or self.open_cursors
        if not in_use and self.settings_dict["OPTIONS"].get("pool"):
            self.close()
