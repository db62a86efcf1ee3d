"""Puts a backup's rows into the tables that its migrations made."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from django.db import connection

from forgeai.backup.dumping import own_tables, sequence_of
from runs.audit.log import storable

# Whole escapes, so that the second half of `\\` or of a surrogate pair is never taken for the start of one.
JSON_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)|\\.", re.IGNORECASE)
NOT_UTF8 = re.compile("[\udc80-\udcff]")
Row = list[Any]


def drop_tables() -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in own_tables():
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


def load_table(table: str, columns: list[str], last_id: int | None, rows: Iterable[Row]) -> Counter[str]:
    """Counts, by column, the values that had to be altered."""
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    altered: Counter[str] = Counter()
    with connection.cursor() as cursor:
        # A migration may have put in rows of its own.
        cursor.execute(f"DELETE FROM {quote(table)}")
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as raw:
        if connection.vendor == "sqlite":
            insert_rows(raw, target, rows)
        else:
            fitted = fitted_rows(rows, columns, column_types(table), altered)
            with raw.copy(f"COPY {target} FROM STDIN") as copy:
                for row in fitted:
                    copy.write_row(row)
    continue_ids(table, last_id)
    return altered


def insert_rows(cursor: Any, target: str, rows: Iterable[Row]) -> None:
    """Text that is not UTF-8 can only go in as bytes."""

    def is_raw(value: Any) -> bool:
        return isinstance(value, str) and not value.isascii() and bool(NOT_UTF8.search(value))

    def encoded(row: Row) -> Row:
        return [value.encode(errors="surrogateescape") if is_raw(value) else value for value in row]

    for raw, alike in groupby(rows, lambda row: [is_raw(value) for value in row]):
        places = ", ".join("CAST(? AS TEXT)" if flag else "?" for flag in raw)
        cursor.executemany(f"INSERT INTO {target} VALUES ({places})", map(encoded, alike))


def column_types(table: str) -> dict[str, str]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT attname, atttypid::regtype::text FROM pg_attribute WHERE attrelid = %s::regclass",
            [connection.ops.quote_name(table)],
        )
        return dict(cursor.fetchall())


def fitted_rows(
    rows: Iterable[Row], columns: list[str], types: dict[str, str], altered: Counter[str]
) -> Iterator[Row]:
    """PostgreSQL holds no NUL and no half of a surrogate pair, in text or in JSON."""
    for row in rows:
        for place, (column, value) in enumerate(zip(columns, row, strict=True)):
            if types.get(column) == "interval" and value is not None:
                row[place] = f"{value} microseconds"
            elif isinstance(value, str):
                text = storable(value)
                if types.get(column) == "jsonb":
                    text = JSON_ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
                if text != value:
                    row[place] = text
                    altered[column] += 1
        yield row


def continue_ids(table: str, last_id: int | None) -> None:
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            if last_id is not None:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
        elif sequence := sequence_of(table):
            cursor.execute(f"SELECT max({quote(sequence[1])}) FROM {quote(table)}")
            if highest := max(cursor.fetchone()[0] or 0, last_id or 0):
                cursor.execute("SELECT setval(%s, %s)", [sequence[0], highest])
