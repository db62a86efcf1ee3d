"""Reads every table as the database describes it, so it serves an older schema and a newer one alike.

Values take the forms that Django gives them in SQLite, which PostgreSQL reads too.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import connection, transaction

from forgeai.backup.schema import applied_migrations, lift_time_limits, schema_lock

# The header has the migrations. A session's row is a login, which a file should not hand out.
# The search index is a cache.
LEFT_OUT = {"django_migrations", "django_session", "search_index", "search_indexedblob"}


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads inside see one moment, and hold up no writer."""
    if connection.vendor == "postgresql":
        with schema_lock(shared=True), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            lift_time_limits()
            yield
        return
    connection.ensure_connection()
    database = connection.connection
    # Django's own transactions take the write lock.
    database.execute("BEGIN DEFERRED")
    database.text_factory = lambda stored: stored.decode(errors="surrogateescape")
    try:
        yield
    finally:
        database.text_factory = str
        database.rollback()


def own_tables() -> list[str]:
    """Another program's tables in the same database are neither saved nor dropped."""
    prefixes = ("django_", *{f"{app}_" for app, _ in applied_migrations()})
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def table_records() -> Generator[Any, None, None]:
    for table in own_tables():
        if table not in LEFT_OUT:
            columns = columns_of(table)
            yield {"table": table, "columns": columns, "last_id": last_id(table)}
            yield from rows_of(table, columns)


def columns_of(table: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} LIMIT 0")
        return [column[0] for column in cursor.description]


def sequence_of(table: str) -> tuple[str, str] | None:
    """In PostgreSQL: its name, and the column that it numbers."""
    with connection.cursor() as cursor:
        found = connection.introspection.get_sequences(cursor, table)
    return (connection.ops.quote_name(found[0]["name"]), found[0]["column"]) if found else None


def last_id(table: str) -> int | None:
    """Audit rows and tokens name plain ids, so a deleted row's id must not be given out again."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        elif sequence := sequence_of(table):
            cursor.execute("SELECT pg_sequence_last_value(%s::regclass)", [sequence[0]])
        else:
            return None
        last: int | None = cursor.fetchone()[0]
    return last


def rows_of(table: str, columns: list[str]) -> Iterator[list[Any]]:
    quote, is_sqlite = connection.ops.quote_name, connection.vendor == "sqlite"
    # As an expression, a column is spared the driver's conversions.
    names = ", ".join(("+" if is_sqlite else "") + quote(column) for column in columns)
    query = f"SELECT {names} FROM {quote(table)}"
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
        if is_sqlite:
            yield from map(list, cursor.execute(query))
        else:
            with closing(cursor.stream(query)) as rows:
                yield from ([plain(value) for value in row] for row in rows)


def plain(value: Any) -> Any:
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case date() | time() | Decimal():
            return str(value)
        case timedelta():
            return value // timedelta(microseconds=1)
        case UUID():
            return value.hex
        case _:
            return value
