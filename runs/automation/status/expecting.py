"""Puts a new run in line to be reported on the forge."""

from django.utils import timezone

from runs.automation.models import StatusReport
from runs.core.models import Run, Thread


def expect_report(thread: Thread, run: Run) -> None:
    """On an issue, or on a person's pull request where somebody asked there. The thread is locked."""
    if thread.issue_number or (run.requested_by and not thread.branch):
        due = {"run": run, "due_at": timezone.now()}
        if not StatusReport.objects.filter(thread=thread).update(**due, failures=0):
            StatusReport.objects.create(thread=thread, **due)
