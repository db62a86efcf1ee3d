"""Which migrations a database has, and changing that in one transaction."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.management.sql import emit_post_migrate_signal
from django.db import Error, connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

# An app's label and a migration's name.
MigrationKey = tuple[str, str]

SCHEMA_LOCK = 0x466F726765414932


def applied_migrations() -> set[MigrationKey]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_among(migrations: Collection[MigrationKey]) -> list[str]:
    """Those that a newer release brought."""
    shipped = MigrationLoader(None).disk_migrations
    known = {*shipped, *(tuple(key) for migration in shipped.values() for key in migration.replaces)}
    return sorted(".".join(key) for key in migrations if key not in known)


def pending() -> list[Migration]:
    executor = MigrationExecutor(connection)
    return [migration for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())]


def apply(migrations: Collection[Migration]) -> None:
    def settle(action: str, *_: Any) -> None:
        # PostgreSQL alters no table while checks of its rows are put off to the commit.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    nodes = executor.loader.graph.nodes
    executor.migrate([], [(nodes[one.app_label, one.name], False) for one in migrations])


def migrate_forward() -> None:
    apply(pending())
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """A transaction in which tables may change. SQLite allows that only with its foreign keys off."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        lift_time_limits()
        yield
        connection.check_constraints()


def lift_time_limits() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for limit in ("statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"):
                cursor.execute(f"SET LOCAL {limit} = 0")


@contextmanager
def schema_lock(*, shared: bool = False) -> Iterator[None]:
    """Between machines, where the data folder's lock does not reach. Backups share it."""
    if connection.vendor != "postgresql":
        yield
        return
    kind = "_shared" if shared else ""
    with transaction.atomic(), connection.cursor() as cursor:
        lift_time_limits()
        cursor.execute(f"SELECT pg_advisory_lock{kind}(%s)", [SCHEMA_LOCK])
    try:
        yield
    finally:
        # A lost connection has freed it.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_unlock{kind}(%s)", [SCHEMA_LOCK])
