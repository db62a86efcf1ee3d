import gc
import os
from dataclasses import replace
from functools import cache

import httpcore2
import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import TransactionTestCase

from runs.audit.triggers import drop_triggers, install_triggers
from runs.core.queue import celery_app
from tests.support.once import copy_migrated_sqlite
from tests.support.servers import PostgresServer, RedisServer

pytest_plugins = ["tests.support.forges"]

# What is not listed needs no sandbox image, as a rule, so it runs first, while a fresh machine builds one.
# Then come the slowest files, and the quickest last, so that all processes end at about the same time.
# Fault tests mostly wait, so only two of their files run at once, beside files that keep the cores busy.
LATER = (
    "tests/faults/test_outages.py",
    "tests/faults/test_killed_worker.py",
    "tests/runs/pipeline/",
    "tests/faults/",
    "tests/runs/evals/",
    "tests/e2e/",
    "tests/sandbox/test_py",
    "tests/sandbox/egress/",
    "tests/sandbox/test_",
    "tests/sandbox/workspace/",
    "tests/policy/",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        return next((number for number, start in enumerate(LATER, 1) if item.nodeid.startswith(start)), 0)

    items.sort(key=turn)


@pytest.fixture(scope="module", autouse=True)
def little_to_collect():
    """Collected tests and imported SDKs are a million objects, which each full pass would walk again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def certificates_read_once():
    """Each new httpx2 client would read the machine's certificates again, which outweighs most tests."""
    read = httpcore2.default_ssl_context

    @cache
    def read_once(*named_by, **options):
        return read(**options)

    def default_ssl_context(**options):
        return read_once(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"), **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpcore2, "default_ssl_context", default_ssl_context)
        yield


@pytest.fixture(scope="session", autouse=True)
def emptiable_audit_log():
    """Django empties every table after a test that commits, which the audit log's triggers refuse."""

    def empty_tables(_):
        drop_triggers(connection)
        call_command(
            "flush", verbosity=0, interactive=False, reset_sequences=False, inhibit_post_migrate=True
        )
        install_triggers(connection)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", empty_tables)
        yield


@pytest.fixture(scope="session")
def postgres():
    """Shared: make a database of your own in it. A test that stops the server starts its own."""
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """With FORGEAI_TEST_DATABASE=postgresql, each test process has a PostgreSQL and a Redis of its own."""
    database = settings.DATABASES["default"]
    if connection.vendor == "sqlite":
        copy_migrated_sqlite(database["TEST"]["NAME"])
        yield
        return
    server = request.getfixturevalue("postgres")
    database["PORT"] = server.port
    database["TEST"]["NAME"] = server.create_migrated_database().rpartition("/")[2]
    with RedisServer() as broker:
        settings.FORGEAI = replace(settings.FORGEAI, redis_url=broker.url)
        celery_app.cache_clear()
        yield


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The database is a new copy of a migrated one."""
    return True


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server
