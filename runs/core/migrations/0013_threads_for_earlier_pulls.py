from typing import Any

from django.db import migrations
from django.utils import timezone


def make_threads(apps: Any, _: Any) -> None:
    """Their state stays empty until a worker has asked the forge."""
    runs, threads = apps.get_model("core", "Run").objects, apps.get_model("core", "Thread").objects
    published = runs.filter(thread=None).exclude(pull_request_url="").exclude(revision=None)
    facts = ("repository", "pull_request_url", "revision__branch", "revision__title", "revision__commit")
    rows = list(published.values_list("pk", "created_at", *facts))
    for run_id, began, repository, url, branch, title, commit in rows:
        number = url.rpartition("/")[2]
        if number.isdecimal():
            known = {"branch": branch, "title": title, "pull_head": commit, "pull_due_at": timezone.now()}
            known["pull_changed_at"] = began
            thread, _ = threads.get_or_create(repository_id=repository, pull_number=number, defaults=known)
            runs.filter(pk=run_id).update(thread=thread)


class Migration(migrations.Migration):
    dependencies = [("core", "0012_pull_request_state")]
    operations = [migrations.RunPython(make_threads, migrations.RunPython.noop)]
