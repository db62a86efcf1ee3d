from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from runs.core.actions.settings import lock_as_admin
from runs.core.actions.starting import create_run


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_a_run_can_start_while_an_admin_changes_the_settings(repository, cast):
    """Or it would wait at its commit with the audit log's lock, which the admin needs next."""
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one writer at a time")
    admin = cast["admin"].as_actor()

    def start():
        try:
            connection.cursor().execute("SET lock_timeout = '10s'")
            return create_run(repository, "Fix add", model="", actor=admin)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as other, transaction.atomic():
        lock_as_admin(repository.pk, admin)
        assert other.submit(start).result().state == "queued"
