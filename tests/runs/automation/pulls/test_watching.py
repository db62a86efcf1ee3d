from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from runs.automation.events import EventKind, ForgeEvent
from runs.automation.pulls.watching import notice_event, watch_pulls
from runs.core.models import Run, Thread
from tests.runs.automation.conftest import FILES

pytestmark = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def test_a_pull_request_is_followed_until_it_is_merged(forge_shop, hosted):
    forge_shop.start_untested(files=FILES)
    run, ann = forge_shop.publish(), hosted.person()
    thread, head = run.thread, run.revision.commit
    assert (thread.pull_number, thread.branch, thread.pull_state) == (1, run.revision.branch, "open")

    ann.api("POST", f"/statuses/{head}", context="lint", state="failure", target_url="javascript:alert(1)")
    watch_pulls()
    thread.refresh_from_db()
    assert thread.pull_checks == [{"name": "lint", "state": "failed", "summary": "", "url": ""}]
    assert timedelta(0) < thread.pull_due_at - timezone.now() <= timedelta(minutes=1)

    Thread.objects.update(pull_due_at=timezone.now(), pull_changed_at=timezone.now() - timedelta(days=9))
    watch_pulls()
    assert Thread.objects.get().pull_due_at - timezone.now() > timedelta(minutes=30)

    ann.merge(1)
    watch_pulls()
    assert Thread.objects.get().pull_state == "open"
    notice_event(run.repository, ForgeEvent(kind=EventKind.CHANGED, number=1, is_pull=True))
    watch_pulls()
    assert list(Thread.objects.values_list("pull_state", "pull_due_at")) == [("merged", None)]

    # As a released version left it.
    Run.objects.update(thread=None)
    Thread.objects.all().delete()
    (name,) = (name for _, name in MigrationLoader(None).disk_migrations if name.endswith("earlier_pulls"))
    import_module(f"runs.core.migrations.{name}").make_threads(apps, None)
    watch_pulls()
    thread = forge_shop.reload().thread
    assert (thread.pull_number, thread.branch, thread.pull_state) == (1, run.revision.branch, "merged")

    # Had it still been open, its first reading would not have made an old pull request a lively one.
    Run.objects.update(thread=None, created_at=timezone.now() - timedelta(days=9))
    Thread.objects.all().delete()
    hosted.server.repository(hosted.name).subjects[1].update(state="open", merged=False, merged_at=None)
    import_module(f"runs.core.migrations.{name}").make_threads(apps, None)
    watch_pulls()
    assert Thread.objects.get().pull_due_at - timezone.now() > timedelta(minutes=30)
