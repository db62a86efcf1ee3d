"""The pooled backend against a real PostgreSQL, under an alias of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import dj_database_url
import psycopg
import pytest
from django.db import DatabaseError, IntegrityError, connections, transaction

from tests.support.waiting import wait_until

ALIAS = "pooled"
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


@pytest.fixture
def outsider(postgres, django_db_blocker, monkeypatch):
    """A connection of its own to the database behind the alias."""
    url = postgres.create_database()
    given = {**dj_database_url.parse(url), "ENGINE": "runs.core.postgresql", "OPTIONS": {}}
    monkeypatch.setitem(connections.settings, ALIAS, deepcopy(connections.settings["default"]) | given)
    with django_db_blocker.unblock(), psycopg.connect(url, autocommit=True) as own:
        own.execute("CREATE TABLE numbers (n int PRIMARY KEY)")
        yield own
        connections[ALIAS].close()
        connections[ALIAS].close_pool()
        del connections[ALIAS]


def open_pool(size, **options):
    connections[ALIAS].open_pool(size, wait_seconds=20, **options)


def ask(statement, *parameters):
    with connections[ALIAS].cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def test_threads_that_wait_hold_no_connection(outsider):
    open_pool(2)
    everyone = threading.Barrier(40, timeout=60)

    def work(number):
        ask("SELECT 1")
        everyone.wait()
        with transaction.atomic(using=ALIAS):
            ask("INSERT INTO numbers VALUES (%s)", number)
        everyone.wait()

    with ThreadPoolExecutor(40) as threads:
        list(threads.map(work, range(40)))
    assert ask("SELECT count(*) FROM numbers") == [(40,)]
    assert outsider.execute(f"SELECT count(*) {OTHERS}").fetchone()[0] <= 2


def test_a_transaction_stays_whole_and_its_hooks_run(outsider):
    open_pool(2)
    with pytest.raises(IntegrityError), transaction.atomic(using=ALIAS):
        ask("INSERT INTO numbers VALUES (1)")
        ask("INSERT INTO numbers VALUES (1)")
    seen = []
    with transaction.atomic(using=ALIAS):
        ask("INSERT INTO numbers VALUES (2)")
        for _ in range(2):
            transaction.on_commit(lambda: seen.append(ask("SELECT n FROM numbers")), using=ALIAS)
    assert seen == [[(2,)], [(2,)]]
    assert connections[ALIAS].connection is None


def test_a_hook_that_waits_holds_no_connection(outsider):
    open_pool(2)
    held = []

    def hook():
        held.append(connections[ALIAS].connection)

    with transaction.atomic(using=ALIAS):
        transaction.on_commit(hook, using=ALIAS)
    transaction.on_commit(hook, using=ALIAS)
    assert held == [None, None]


def test_rows_that_are_read_in_pieces_keep_their_connection(outsider):
    open_pool(2)
    with connections[ALIAS].chunked_cursor() as cursor:
        cursor.execute("SELECT generate_series(1, 3)")
        assert cursor.fetchmany(1) == [(1,)]
        ask("SELECT 1")
        assert connections[ALIAS].connection is not None
        assert cursor.fetchmany(5) == [(2,), (3,)]
    assert connections[ALIAS].connection is None


def test_a_connection_that_the_server_has_dropped_is_never_handed_out(outsider):
    open_pool(2)
    ask("SELECT 1")
    assert outsider.execute(f"SELECT pg_terminate_backend(pid, 30000) {OTHERS}").fetchall()
    assert ask("SELECT 1") == [(1,)]


def test_a_frozen_transaction_loses_its_locks(outsider):
    outsider.execute("INSERT INTO numbers VALUES (1)")
    open_pool(2, stalled_seconds=2)
    with pytest.raises(DatabaseError), transaction.atomic(using=ALIAS):
        ask("UPDATE numbers SET n = 2")
        wait_until(outsider_can_lock(outsider), "the lock to go", timeout=30)
    assert ask("SELECT n FROM numbers") == [(1,)]


def outsider_can_lock(outsider):
    return lambda: outsider.execute("SELECT n FROM numbers FOR UPDATE SKIP LOCKED").fetchall()
