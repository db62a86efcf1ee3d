"""Replaces the database with a backup's, in the caller's transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO, Any

from django.db import DatabaseError, connection

from forgeai.accounts.rekeying import users_with_unreadable_factors
from forgeai.backup import schema
from forgeai.backup.archive import Header, read_records
from forgeai.backup.dumping import last_id, own_tables
from forgeai.backup.loading import continue_ids, drop_tables, load_table
from policy import UserError
from runs.audit.verification import verify
from runs.core.models import Installation, Job, Run, Scheduler, Worker, random_key
from runs.core.states import ACTIVE

# Workers' git stores and caches go by a repository's id, and links on the forge by a run's. They outlast a
# restore, so an id given since the backup must not be given again.
KNOWN_OUTSIDE = ("repos_repository", "core_run")


@dataclass
class Restored:
    audit_rows: int = 0
    runs_in_flight: int = 0
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What does not check out under the keys that are configured here.
    faults: list[str] = field(default_factory=list)


def holds_data() -> bool:
    return any(first_value(table, "id") for table in ("accounts_user", "repos_repository", "core_run"))


def is_another_programs() -> bool:
    """Its migrations would make all of its tables pass for ours."""
    return bool(schema.unknown_among(schema.applied_migrations())) and "core_installation" not in own_tables()


def first_value(table: str, column: str) -> Any:
    """Without the models, which may be of another release than the table."""
    if table not in own_tables():
        return None
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT min({column}) FROM {table}")
        return cursor.fetchone()[0]


def other_connections() -> int:
    if connection.vendor != "postgresql":
        return 0
    with connection.cursor() as cursor:
        # PostgreSQL's own processes have no user. Another role's `backend_type` is hidden from ours.
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND usesysid IS NOT NULL AND pid != pg_backend_pid()"
        )
        return int(cursor.fetchone()[0])


def replace_database(file: IO[bytes], header: Header) -> Restored:
    restored = Restored()
    label = first_value("core_installation", "key")
    ids_given = {table: last_id(table) or 0 for table in own_tables() if table in KNOWN_OUTSIDE}
    drop_tables()
    recorded = set(header.migrations)
    schema.apply([one for one in schema.pending() if (one.app_label, one.name) in recorded])
    load(read_records(file), restored)
    connection.check_constraints()
    schema.migrate_forward()
    for table, given in ids_given.items():
        if given > (last_id(table) or 0):
            continue_ids(table, given)

    # With one label, a copy and its original would each remove the other's containers from a shared daemon.
    Installation.objects.exclude(key=label or "").update(key=random_key())
    for of_lost_processes in (Worker, Scheduler, Job):
        of_lost_processes.objects.all().delete()
    Run.objects.exclude(lease="").update(lease="", lease_expires_at=None)
    restored.runs_in_flight = Run.objects.filter(state__in=ACTIVE).count()

    chain = verify()
    restored.audit_rows = chain.intact
    if chain.fault:
        restored.faults.append(f"The audit log does not verify. {chain.fault}")
    if names := users_with_unreadable_factors():
        restored.faults.append(f"No configured key opens the second factors of {', '.join(names[:10])}.")
    return restored


def load(records: Iterator[Any], restored: Restored) -> None:
    tables = own_tables()
    heading: dict[str, Any] = {}

    def heading_of(record: Any) -> dict[str, Any]:
        nonlocal heading
        heading = record if isinstance(record, dict) else heading
        return heading

    for part, members in groupby(records, heading_of):
        if "file" in part:
            restored.files[part["file"]] = part["content"]
        elif (table := part["table"]) not in tables:
            restored.notes.append(f"The table {table!r} was left out: no migration makes it.")
        else:
            rows = (record for record in members if isinstance(record, list))
            try:
                altered = load_table(table, part["columns"], part["last_id"], rows)
            except DatabaseError as error:
                cause = str(error).partition("\n")[0]
                raise UserError(
                    f"The database refuses a row of {table}: {cause}. Nothing was changed."
                ) from None
            restored.notes += [
                f"{table}.{column}: U+FFFD replaces what PostgreSQL cannot hold, in {count} of its rows."
                for column, count in altered.items()
            ]
