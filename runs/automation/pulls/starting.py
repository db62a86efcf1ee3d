"""Starts a follow-up, with a task that stands on its own."""

from django.db import transaction

from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.automation.threads import start_in_thread
from runs.core.errors import ConflictError
from runs.core.models import Run, Thread
from runs.core.pull_threads import published_runs

# With what is asked, these stay under the limit of a task.
LONGEST_FIRST_TASK = 8_000
LONGEST_SUMMARY = 1_000
MOST_SUMMARIES = 6
LONGEST_REQUEST = 30_000


@transaction.atomic
def start_follow_up(thread: Thread, request: str, *, cause: str, requested_by: str = "", actor: Actor) -> Run:
    number = thread.pull_number
    thread = Thread.objects.select_for_update(no_key=True).get(pk=thread.pk)
    if (thread.pull_number, thread.pull_state) != (number, Thread.PullState.OPEN):
        raise ConflictError(f"Pull request #{number} is not open. Reopen it, or start a new run.")
    earlier = list(published_runs(thread).only("task", "summary", "role"))
    task = task_of(thread, request, earlier)
    # A tester's pull request must not get changes to the code this way.
    role = earlier[0].role if earlier else ""
    run = start_in_thread(thread, task, role=role, requested_by=requested_by, actor=actor)
    facts = {"pull_request": number, "cause": cause, "requested_by": requested_by}
    audit.record("run.follows_up", actor=actor, target=str(run), run_id=run.pk, **facts)
    return run


def task_of(thread: Thread, request: str, earlier: list[Run]) -> str:
    parts = [f"Follow up on pull request #{thread.pull_number}: {thread.title[:200]}", request]
    if earlier:
        parts.append(f"The pull request was made for this task:\n{earlier[0].task[:LONGEST_FIRST_TASK]}")
        done = (f"Run {run.pk}: {run.summary[:LONGEST_SUMMARY]}" for run in earlier[-MOST_SUMMARIES:])
        parts.append("\n".join(["What earlier runs did, which is in the files already:", *done]))
    return "\n\n".join(parts)
