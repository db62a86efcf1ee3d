"""Brings the database up to date, or refuses one that is not."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from forgeai.cli.startup import checked_config, start_django
from forgeai.data_dir import migration_lock
from policy import UserError
from runs.options import current_options


def migrate() -> None:
    checked_config()
    start_django()
    count = apply_migrations()
    print(f"Applied {count} migrations." if count else "The database is up to date.")


def apply_migrations() -> int:
    with migration_lock(current_options().data_dir), explained_faults():
        if count := pending_migrations():
            call_command("migrate", interactive=False, verbosity=0)
    return count


def require_migrated() -> None:
    with explained_faults():
        if pending_migrations():
            raise UserError("The database's tables are missing or out of date. Run `forgeai migrate`.")


def prepare_database() -> None:
    """SQLite is ours to update. A database server's tables change only when somebody asks."""
    if uses_sqlite():
        apply_migrations()
    else:
        require_migrated()


def uses_sqlite() -> bool:
    return connection.vendor == "sqlite"


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def explained_faults() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        cause = current_options().redactor.redact(str(error)).strip().partition("\n")[0]
        if uses_sqlite():
            raise UserError(
                f"Cannot use the database {connection.settings_dict['NAME']}: {cause}. Check its owner and "
                "the free disk space, or name another folder in FORGEAI_DATA_DIR."
            ) from None
        raise UserError(
            f"Cannot use the database: {cause}. Check FORGEAI_DATABASE_URL, and that the server is running."
        ) from None
