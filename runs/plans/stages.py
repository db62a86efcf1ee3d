"""Takes a run through its plan file. Each task is one stage of the coder's one conversation."""

from collections.abc import Sequence

from policy import Role
from runs.agent.loop import StuckError
from runs.core.events import add_event
from runs.core.models import Event
from runs.core.states import State
from runs.core.terms import Terms
from runs.core.transitions import move
from runs.pipeline import unfinished_turns
from runs.pipeline.context import RunContext
from runs.pipeline.stages.agents import work
from runs.plans.briefing import assignment, coders_opening, outline
from runs.plans.files import Mark
from runs.plans.marking import go_back_to_remembered_tree, marking, plan_in, remember_tree
from runs.plans.models import Checklist, Item
from runs.plans.selectors import checklist_of, current_item, still_to_do
from sandbox.workspace.text import showable

CONVERSATION = "coder"
MAX_SUMMARY_CHARS = 20_000


def read_checklist(context: RunContext) -> None:
    path = Terms.model_validate(context.run.terms).plan_file
    if not path or checklist_of(context.run):
        return
    plan, redact = plan_in(context.base, path), context.redactor.redact
    with context.writing() as run:
        checklist = Checklist.objects.create(run=run, path=path, notes=list(plan.notes))
        Item.objects.bulk_create(
            Item(
                checklist=checklist,
                line=task.line,
                parents=list(task.parents),
                title=redact(task.title),
                details=redact(task.details),
                heading=redact(task.heading),
                state=task.mark,
                first_state=task.mark,
            )
            for task in plan.tasks
        )
        for note in plan.notes:
            add_event(run, Event.Kind.NOTE, f"{path}: {note}")


def in_place_of_planner(context: RunContext) -> bool:
    if (checklist := checklist_of(context.run)) is None:
        return False
    items = list(checklist.items.all())
    waits = context.run.plan_approval and still_to_do(items)
    sent_back = "The tasks come from the plan file, which no agent rewrites. The coder will get your comment."
    context.advance(
        State.AWAITING_PLAN_APPROVAL if waits else State.CODING,
        reason=sent_back if context.run.feedback else "",
        plan=outline(items),
        feedback=None,
    )
    return True


def in_place_of_coding(context: RunContext) -> bool:
    """One step, which is safe to repeat."""
    checklist = checklist_of(context.run)
    if checklist is None or checklist.is_over:
        return False
    items, item = list(checklist.items.all()), current_item(checklist)
    if item is None:
        left = [] if checklist.stops else still_to_do(items)
        if left:
            begin(context, checklist, left[0], items)
        else:
            end(context, checklist, items)
    elif item.is_skipped:
        go_back_to_remembered_tree(context, checklist)
        checklist.current_line = None
        with marking(context, checklist, item, Mark.FAILED) as run:
            add_event(run, Event.Kind.NOTE, f"The edits for the task on line {item.line} were taken back.")
    elif item.state == Mark.FAILED:
        begin(context, checklist, item, items)
    else:
        carry_out(context, checklist, item, items)
    return True


def begin(context: RunContext, checklist: Checklist, item: Item, items: Sequence[Item]) -> None:
    is_again = checklist.current_line == item.line
    due = sum(each.first_state != Mark.DONE for each in items)
    number = 1 + sum(each.was_done_here or each.is_skipped for each in items)
    checklist.current_line, item.failure = item.line, ""
    with marking(context, checklist, item, Mark.DOING) as run:
        if not is_again:
            remember_tree(run, checklist)
        move(
            run,
            State.CODING,
            reason=f"Task {number} of {due}{', again' if is_again else ''}: {item.title[:200]}",
        )


def carry_out(context: RunContext, checklist: Checklist, item: Item, items: Sequence[Item]) -> None:
    try:
        outcome = work(
            context,
            Role.CODER,
            CONVERSATION,
            lambda workspace: coders_opening(context, checklist),
            assignment=lambda: assignment(context, item, items),
        )
    except StuckError as error:
        item.failure = str(error).partition(". ")[0].rstrip(".") + "."
    else:
        item.refresh_from_db()
        item.summary = "" if item.failure else showable(outcome["summary"])
    checklist.current_line = item.line if item.failure else None
    with marking(context, checklist, item, Mark.FAILED if item.failure else Mark.DONE) as run:
        run.feedback = None
        run.save(update_fields=["feedback"])
        if item.failure:
            # A stuck coder's last turn is never answered.
            unfinished_turns.forget(run)
            add_event(run, Event.Kind.NOTE, f"Failed: {item.title[:200]}\n{item.failure}")
            reason = f"The task on line {item.line} of the plan failed. Resume to try it again, or skip it."
            move(run, State.PAUSED, reason=reason)
        else:
            add_event(run, Event.Kind.PROGRESS, f"Done: {item.title[:200]}")


def end(context: RunContext, checklist: Checklist, items: Sequence[Item]) -> None:
    checklist.is_over = True
    with context.writing() as run:
        checklist.save()
        checklist.earlier_files.all().delete()
        if any(item.was_done_here for item in items):
            run.summary = summary_of(run.headline, checklist, items)
            move(run, State.VERIFYING)
        elif any(item.is_skipped for item in items):
            move(run, State.COMPLETED, reason="No task was done, so there is nothing to approve or publish.")
        else:
            move(run, State.COMPLETED, reason=f"Every task of {checklist.path} is marked as done already.")


def summary_of(title: str, checklist: Checklist, items: Sequence[Item]) -> str:
    done = [item for item in items if item.was_done_here]
    left = [item for item in items if item.state != Mark.DONE]
    room = MAX_SUMMARY_CHARS // (len(done) + len(left)) // 2
    parts = [title, f"Done from {checklist.path}: {len(done)}. Left: {len(left)}."]
    parts += [
        f"{item.mark} {item.title[:room]}\n{(item.summary or item.failure)[:room]}".strip()
        for item in done + left
    ]
    return "\n\n".join(parts)
