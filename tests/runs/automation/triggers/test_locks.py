from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.turns import locked_thread, take_up
from runs.core.models import Run, Thread
from runs.core.pull_threads import record_pull
from runs.core.transitions import lock_run
from tests.support.runs import make_connected_repository, make_reviewable_run, make_user
from tests.support.waiting import wait_until


def somebody_waits():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


@pytest.mark.postgresql
def test_a_trigger_and_a_run_that_is_publishing_do_not_deadlock(transactional_db):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one lock for everything.")
    repository = make_connected_repository()
    run = make_reviewable_run(repository, make_user("team", "operator", repository))
    repository.automation = {"triggers": {"owner": "team"}}
    Run.objects.update(thread=Thread.objects.create(repository=repository, issue_number=7))

    def ask():
        request = WorkRequest(7, "Fix add", comment="@forgeai more", requested_by="ann")
        try:
            return take_up(repository, "comment:1", request, comment_id=1)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            locked = lock_run(run.pk)
            asked = pool.submit(ask)
            wait_until(lambda: asked.done() or somebody_waits(), "the trigger to wait for the run")
            record_pull(locked, run.revision, 8)
        assert f"run {run.pk}" in asked.result()
    assert Thread.objects.get().pull_number == 8


@pytest.mark.postgresql
def test_a_locked_thread_holds_up_no_commit_that_refers_to_it(transactional_db):
    """That commit may hold the audit chain, which the thread's holder wants next."""
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one lock for everything.")
    repository = make_connected_repository()
    run = make_reviewable_run(repository, make_user("team", "operator", repository))
    thread = Thread.objects.create(repository=repository, issue_number=7)

    def refer():
        try:
            Run.objects.filter(pk=run.pk).update(thread=thread)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        locked_thread(repository, 7)
        referred = pool.submit(refer)
        wait_until(lambda: referred.done() or somebody_waits(), "the commit")
        assert referred.done()
        referred.result()
