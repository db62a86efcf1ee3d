"""What agents are told of a plan, and the coder's way to give a task up."""

from collections.abc import Iterable, Sequence
from functools import partial

from policy import Role
from policy.tool_rules import AddedTool
from runs.agent.arguments import BadCallError
from runs.agent.extra_tools import ExtraTool
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.agent.tools import Arguments, Query
from runs.core.models import Event
from runs.core.terms import FAIL_TASK, Terms
from runs.pipeline.bench import SandboxBench
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.pipeline.people import edited_the_plan
from runs.plans.marking import plan_in
from runs.plans.models import Checklist, Item
from runs.plans.selectors import checklist_of, current_item
from sandbox.workspace.text import showable

PLAN_SHARE_OF_WINDOW = 0.1
MAX_PLAN_SHOWN = 30_000


class FailTask(Arguments):
    """Say that the plan's current task cannot be done, then call finish. A person decides what follows."""

    reason: Query


def plan_tools(context: RunContext, role: Role) -> list[ExtraTool]:
    if role != Role.CODER or not Terms.model_validate(context.run.terms).plan_file:
        return []
    return [ExtraTool(AddedTool(FAIL_TASK), FailTask, partial(fail_task, context))]


def fail_task(context: RunContext, call: FailTask, key: str) -> str:
    checklist = checklist_of(context.run)
    if checklist is None or (item := current_item(checklist)) is None:
        raise BadCallError("No task of the plan is under way. Say in finish what you could not do.")
    with context.writing():
        item.failure = showable(context.redactor.redact(call.reason))
        item.save()
    return "Noted. Now call finish."


def outline(items: Iterable[Item]) -> str:
    return "\n".join(f"{'  ' * item.depth}- {item.mark} {item.title}" for item in items)


def in_full(item: Item) -> str:
    return f"{item.title}\n{item.details}".strip()


def shortened(context: RunContext, role: Role, text: str) -> str:
    room = room_for(context, role, PLAN_SHARE_OF_WINDOW, MAX_PLAN_SHOWN)
    return head_and_tail(context.redactor.redact(text), room)


def coders_opening(context: RunContext, checklist: Checklist) -> str:
    whole = shortened(context, Role.CODER, f"{checklist.path}:\n{plan_in(context.base, checklist.path).text}")
    baseline = SandboxBench(context).describe_baseline()
    opening = render("plan_file_opening", context.redactor, plan=whole, baseline=baseline)
    if edited_the_plan(context.run):
        return f"{opening}\n\n{render('edited_plan', context.redactor, plan=context.run.plan)}"
    return opening


def assignment(context: RunContext, item: Item, items: Sequence[Item]) -> str:
    above = [item.heading, *(each.title for each in items if each.line in item.parents)]
    place = " > ".join(filter(None, [*above, f"line {item.line}"]))
    parts = [render("plan_task", context.redactor, task=f"{place}:\n{in_full(item)}")]
    if any(item.line in each.parents for each in items):
        parts.append(render("plan_task_above_others", context.redactor))
    decisions = context.run.events.filter(kind=Event.Kind.DECISION).order_by("number")
    if (last := decisions.last()) and last.data.get("action") == "run.resumed" and last.data.get("comment"):
        parts.append(render("said_earlier", context.redactor, text=f"{last.text}: {last.data['comment']}"))
    if skipped := outline(each for each in items if each.is_skipped):
        parts.append(
            render("plan_tasks_skipped", context.redactor, text=shortened(context, Role.CODER, skipped))
        )
    return "\n\n".join(parts)


def brief_reviewer(context: RunContext, role: Role) -> str:
    if role != Role.REVIEWER or (checklist := checklist_of(context.run)) is None:
        return ""
    done = "\n\n".join(f"- {in_full(item)}" for item in checklist.items.all() if item.was_done_here)
    return render("plan_file_review", context.redactor, text=shortened(context, role, done))
