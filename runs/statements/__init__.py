"""The few statements that every turn of every agent makes, built once.

The ORM spends several times longer on building a statement than on running it, which decides how many runs a
worker can hold. Use the ORM everywhere else: these send no signals and call no model's own `save`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet
from django.db.transaction import TransactionManagementError

__all__ = ["Prepared", "increase", "insert", "update"]

Row = TypeVar("Row")

# Stands for an argument while a query is built. It fits every integer column, and is no real id.
PLACEHOLDER = -2_000_000_000


@dataclass(frozen=True)
class Compiled:
    sql: str
    parameters: Sequence[Any]
    # For each parameter that stands for an argument, that argument's position.
    arguments: dict[int, int]
    converters: dict[int, tuple[list[Callable[..., Any]], Any]]
    # None for a `values_list`.
    model: type[Model] | None
    names: list[str]
    locks: bool


class Prepared(Generic[Row]):
    """Decorates a function that makes a query of whole rows or of tuples, from ids and exact strings."""

    def __init__(self, build: Callable[..., "QuerySet[Any, Row]"]) -> None:
        self.build = build
        self.by_vendor: dict[str, Compiled] = {}

    def __call__(self, *arguments: int | str) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        if connection.vendor not in self.by_vendor:
            self.by_vendor[connection.vendor] = self.compile(arguments)
        compiled = self.by_vendor[connection.vendor]
        if compiled.locks and not connection.in_atomic_block:
            raise TransactionManagementError("Rows are locked only inside a transaction.")
        parameters = list(compiled.parameters)
        for place, position in compiled.arguments.items():
            parameters[place] = arguments[position]
        with connection.cursor() as cursor:
            cursor.execute(compiled.sql, parameters)
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for place, (converters, column) in compiled.converters.items():
                for convert in converters:
                    row[place] = convert(row[place], column, connection)
        model = compiled.model
        made: list[Any] = [
            model.from_db(DEFAULT_DB_ALIAS, compiled.names, row) if model else tuple(row) for row in rows
        ]
        return made

    def compile(self, arguments: Sequence[int | str]) -> Compiled:
        marks = [
            str(PLACEHOLDER - position) if isinstance(argument, str) else PLACEHOLDER - position
            for position, argument in enumerate(arguments)
        ]
        query = self.build(*marks).query
        compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        places = {place: marks.index(value) for place, value in enumerate(parameters) if value in marks}
        if len(set(places.values())) != len(marks):
            raise TypeError(f"{self.build.__name__} does not pass each argument on as it is.")
        columns = [column for column, _, _ in compiler.select]
        return Compiled(
            sql,
            parameters,
            places,
            compiler.get_converters(columns),
            query.model if query.default_cols else None,
            [column.target.attname for column in columns],
            query.select_for_update and compiler.connection.features.has_select_for_update,
        )


def insert(*rows: Model) -> None:
    """New rows of one model, with plain values in every field. A single row gets its id."""
    if not rows:
        return
    connection, (table, key, fields) = connections[DEFAULT_DB_ALIAS], layout(type(rows[0]))
    columns = ", ".join(f'"{field.column}"' for field in fields.values())
    tuples = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [value for row in rows for value in values_of(row, list(fields.values()), adding=True)]
    returns = connection.features.can_return_columns_from_insert
    ending = f" RETURNING {key}" if returns else ""
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({columns}) VALUES {tuples}{ending}", values)
        new_id = cursor.fetchall()[0][0] if returns else cursor.lastrowid
    if len(rows) == 1:
        rows[0].pk, rows[0]._state.adding, rows[0]._state.db = new_id, False, DEFAULT_DB_ALIAS


def update(row: Model, *names: str) -> None:
    """Saves the plain values of these fields, or of all."""
    table, key, fields = layout(type(row))
    chosen = [fields[name] for name in names or fields]
    assignments = ", ".join(f'"{field.column}" = %s' for field in chosen)
    values = values_of(row, chosen, adding=False)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"UPDATE {table} SET {assignments} WHERE {key} = %s", [*values, row.pk])
        if not cursor.rowcount:
            raise ObjectDoesNotExist(f"{row} has been deleted.")


def increase(model: type[Model], row_id: int, name: str, amount: float) -> None:
    table, key, fields = layout(model)
    column = f'"{fields[name].column}"'
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"UPDATE {table} SET {column} = {column} + %s WHERE {key} = %s", [amount, row_id])


@cache
def layout(model: type[Model]) -> tuple[str, str, dict[str, Any]]:
    """The quoted names of the table and its key, and the other fields by name."""
    meta = model._meta
    fields = {field.name: field for field in meta.concrete_fields if not field.primary_key}
    return f'"{meta.db_table}"', f'"{meta.pk.column}"', fields


def values_of(row: Model, fields: Sequence[Any], *, adding: bool) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(row, adding), connection) for field in fields]
