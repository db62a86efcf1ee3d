"""A real `forgeai worker` on the tests' own PostgreSQL and Redis, with every thread waiting for a model."""

import pytest
from django.db import connection

from runs.core import actions
from runs.core.jobs import ask_worker
from runs.core.models import Job, Run
from tests.support.calculator import CODE, script
from tests.support.cluster import Worker
from tests.support.model_server import hang
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql
THREADS, CONNECTIONS = 6, 2


@pytest.mark.skipif(connection.vendor != "postgresql", reason="counts PostgreSQL's connections")
def test_it_holds_few_connections_and_still_publishes_answers_and_cancels(workshop, settings, tmp_path):
    ready = workshop.start_untested()
    asked_before = len(workshop.model.requests)
    long_runs = [
        workshop.queue(script(planner=[hang()]), files={"calc.py": CODE}) for _ in range(THREADS + 1)
    ]
    database = "postgresql://{USER}@{HOST}:{PORT}/{NAME}".format_map(connection.settings_dict)
    environment = workshop.model.environment() | {
        "FORGEAI_DATABASE_URL": f"{database}?application_name=full",
        "FORGEAI_REDIS_URL": settings.FORGEAI.redis_url,
        "FORGEAI_SECRET_KEY": settings.SECRET_KEY,
        "FORGEAI_LOCAL_REPO_ROOTS": tmp_path,
        "FORGEAI_WORKER_THREADS": THREADS,
        "FORGEAI_DATABASE_CONNECTIONS": CONNECTIONS,
    }
    worker = Worker(tmp_path / "worker", environment).start()
    try:
        worker.ready()
        wait_until(lambda: len(workshop.model.requests) == asked_before + THREADS, worker.output, 120)
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'full'")
            assert 0 < cursor.fetchone()[0] <= CONNECTIONS

        workshop.run = ready
        workshop.approve()
        wait_until(lambda: workshop.reload().state == "completed", worker.output, 120)
        assert (
            ask_worker(Job.Kind.INSPECT_REPOSITORY, source=str(workshop.remote))["default_branch"] == "main"
        )
        assert Run.objects.get(pk=long_runs[-1].pk).state == "queued"

        actions.cancel(long_runs[0].pk, actor=workshop.actor)
        wait_until(lambda: len(workshop.model.requests) > asked_before + THREADS, worker.output, 120)
        assert worker.stop() == 0
        assert not Run.objects.exclude(lease="")
    finally:
        worker.kill()
