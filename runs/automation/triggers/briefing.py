"""Tells a run's agents what came before in its thread."""

from policy import Role
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.core.models import Run
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.pipeline.people import said_so_far

MOST_RUNS = 5
SHARE, MOST_CHARS = 0.05, 12_000


def thread_so_far(context: RunContext, role: Role) -> str:
    run = context.run
    if run.thread_id is None:
        return ""
    earlier = list(Run.objects.filter(thread=run.thread_id, pk__lt=run.pk).order_by("-pk")[:MOST_RUNS])
    if not earlier:
        return ""
    room = room_for(context, role, SHARE, MOST_CHARS) // len(earlier)
    stories = (head_and_tail(context.redactor.redact(story_of(each)), room) for each in reversed(earlier))
    return render("thread_so_far", context.redactor, text="\n\n".join(stories))


def story_of(run: Run) -> str:
    lines = [
        f"Run {run.pk}, for {run.requested_by or run.owner.username}. Its task:\n{run.task}",
        *said_so_far(run, decisions=("run.changes_requested", "run.rejected", "run.cancelled")),
        run.summary and f"What it did: {run.summary}",
        f"It ended as {run.state}. {run.reason}".strip(),
    ]
    return "\n".join(filter(None, lines))
