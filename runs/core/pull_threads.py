"""Which thread holds a pull request that ForgeAI opened."""

from django.db.models import QuerySet
from django.utils import timezone

from runs.core.models import Revision, Run, Thread

PULL_FIELDS = [field.name for field in Thread._meta.fields if field.name.startswith(("pull_", "branch"))]


def record_pull(run: Run, revision: Revision, number: int) -> None:
    """In the write that ends the locked run, which the caller saves."""
    threads = Thread.objects.select_for_update(no_key=True).filter(repository=run.repository_id)
    thread = threads.filter(pull_number=number).first()
    if thread is None and (
        thread := threads.filter(pk=run.thread_id or 0).exclude(issue_number=None).first()
    ):
        set_earlier_pull_aside(thread)
    thread = thread or Thread(repository_id=run.repository_id, title=revision.title)
    thread.pull_number, thread.branch = number, revision.branch
    thread.pull_state = thread.pull_state or Thread.PullState.OPEN
    if thread.pull_head != revision.commit:
        thread.pull_head, thread.pull_checks = revision.commit, []
    thread.pull_due_at = thread.pull_changed_at = timezone.now()
    thread.save()
    run.thread_id = run.thread_id or thread.pk


def set_earlier_pull_aside(thread: Thread) -> None:
    """An issue may get a second pull request. The first goes on in a thread of its own."""
    if thread.pull_number is None:
        return
    earlier = Thread(repository_id=thread.repository_id, title=thread.title)
    for name in PULL_FIELDS:
        blank = getattr(earlier, name)
        setattr(earlier, name, getattr(thread, name))
        setattr(thread, name, blank)
    thread.save()
    earlier.save()


def own_pulls() -> QuerySet[Thread]:
    return Thread.objects.exclude(branch="").exclude(pull_number=None)


def look_again(thread_id: int) -> None:
    own_pulls().filter(pk=thread_id).update(pull_due_at=timezone.now())


def pull_of(run: Run) -> Thread | None:
    """The thread of the pull request that the run opened or adds to."""
    branch = run.continued_branch or (run.revision.branch if run.pull_request_url and run.revision else "")
    return own_pulls().filter(repository=run.repository_id, branch=branch).last() if branch else None


def published_runs(thread: Thread) -> QuerySet[Run]:
    """Those whose commits went into the thread's pull request, oldest first."""
    runs = Run.objects.filter(repository=thread.repository_id, revision__branch=thread.branch)
    return runs.exclude(pull_request_url="").order_by("pk")
