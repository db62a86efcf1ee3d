"""Brings the database up to date, or refuses one that is not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from forgeai.backup import schema
from forgeai.backup.saving import back_up_before, remove_older_than
from forgeai.cli.startup import checked_config, start_django
from forgeai.data_dir import migration_lock
from policy import UserError
from runs.options import current_options


def migrate(no_backup: bool = False) -> None:
    checked_config()
    start_django()
    count = apply_migrations(back_up=not no_backup)
    print(f"Applied {count} migrations." if count else "The database is up to date.")


def apply_migrations(*, back_up: bool = True) -> int:
    with migration_lock(current_options().data_dir), explained_faults():
        # Without the lock, which would wait for a backup under way.
        if not pending_migrations():
            return 0
        with schema.schema_lock():
            if not pending_migrations():
                return 0
            pending = schema.pending()
            saved = back_up_old_tables() if back_up and schema.applied_migrations() else None
            try:
                with schema.all_or_nothing() if all(one.atomic for one in pending) else nullcontext():
                    schema.migrate_forward()
            finally:
                # After half an upgrade, an older backup is the only whole one.
                if saved and len(schema.pending()) in (0, len(pending)):
                    remove_older_than(saved)
    return len(pending)


def back_up_old_tables() -> Path:
    try:
        with explained_faults():
            path = back_up_before("upgrade", key_to_back_up())
    except UserError as error:
        raise UserError(
            f"Nothing was migrated, as the backup before it failed. {error} To go on without a backup, run "
            "`forgeai migrate --no-backup`."
        ) from None
    print(f"Backed up the database to {path} before the upgrade.", file=sys.stderr, flush=True)
    return path


def key_to_back_up() -> str | None:
    """Nobody has seen a key that ForgeAI made, so a backup without it would be of little use."""
    return None if settings.FORGEAI_BACKUP.secret_key else settings.SECRET_KEY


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
    """Refuses the tables of a newer release."""
    if unknown := schema.unknown_among(schema.applied_migrations()):
        raise UserError(
            f"The database belongs to a newer release of ForgeAI: it has the migration {unknown[0]}. Run "
            "that release, or go back with `forgeai restore --replace` and the upgrade's backup."
        )
    return len(schema.pending())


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
