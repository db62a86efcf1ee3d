"""Puts a checklist's marks into the run's tree. Nothing else writes the plan file while agents work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from policy import UserError, printable_path
from runs.core.models import ChangedFile, Event, Run
from runs.pipeline.context import RunContext
from runs.pipeline.stored_edits import save_edits
from runs.plans.files import MAX_FILE_BYTES, Mark, PlanFile, read_plan
from runs.plans.models import Checklist, EarlierFile, Item
from runs.plans.selectors import checklist_of
from sandbox.workspace import FILE_MODE, FileEdit, Snapshot
from sandbox.workspace.merging import ASIDE, Merged


def plan_in(snapshot: Snapshot, path: str) -> PlanFile:
    try:
        if path not in snapshot.files:
            plans = [name for name in sorted(snapshot.files) if name.startswith("plans/")][:10]
            there = f" It has {', '.join(map(printable_path, plans))}." if plans else ""
            raise UserError(f"The base holds no such file. Commit and push it first.{there}")
        if snapshot.files[path].size > MAX_FILE_BYTES or (content := snapshot.read(path)) is None:
            raise UserError(f"It is a link, or over {MAX_FILE_BYTES // 1024} KB. Use a shorter, plain file.")
        return read_plan(content)
    except UserError as error:
        raise UserError(f"The plan {printable_path(path)} cannot be run. {error}") from None


@contextmanager
def marking(context: RunContext, checklist: Checklist, item: Item, mark: Mark) -> Iterator[Run]:
    """Saves the item, the checklist and the marked file in one write, with whatever the caller adds."""
    item.state = mark
    marks = {each.line: Mark(each.state) for each in (*checklist.items.all(), item)}
    content = plan_in(context.base, checklist.path).marked(marks)
    edit = FileEdit(checklist.path, context.base.files[checklist.path].mode, content)
    tree = context.store.apply(context.restored_tree(), [edit])
    with context.writing() as run:
        yield run
        save_edits(run, [edit], tree)
        item.save()
        checklist.save()


def remember_tree(run: Run, checklist: Checklist) -> None:
    """The caller holds the run's lock, and saves the checklist."""
    checklist.earlier_tree = run.tree
    checklist.earlier_files.all().delete()
    files = ChangedFile.objects.filter(run=run).values("path", "mode", "content")
    EarlierFile.objects.bulk_create(EarlierFile(checklist=checklist, **file) for file in files)


def go_back_to_remembered_tree(context: RunContext, checklist: Checklist) -> None:
    with context.writing() as run:
        ChangedFile.objects.filter(run=run).delete()
        files = checklist.earlier_files.values("path", "mode", "content")
        ChangedFile.objects.bulk_create(ChangedFile(run=run, **file) for file in files)
        run.tree = checklist.earlier_tree
        run.save(update_fields=["tree"])


def settle_conflict(context: RunContext, base: Snapshot, merged: Merged) -> Merged:
    """The coder may not edit the plan, so after a rebase the new base's text gets the marks afresh."""
    checklist = checklist_of(context.run)
    if checklist is None or all(conflict.path != checklist.path for conflict in merged.conflicts):
        return merged
    path, edits = checklist.path, []
    if ASIDE + path in context.store.entries(merged.tree):
        edits.append(FileEdit(ASIDE + path, FILE_MODE, None))
    if (content := base.read(path)) is not None:
        # A plan that can no longer be read stays as the base has it.
        with suppress(UserError):
            plan = read_plan(content)
            content = plan.marked(marks_by_title(context, plan, list(checklist.items.all())))
        edits.append(FileEdit(path, base.files[path].mode, content))
    context.tell(
        Event.Kind.NOTE,
        f"{path} has changed on the base too. The base's version is kept, and only the tasks that it still "
        "has word for word get this run's marks. Check the marks, and any edit of your own to that file.",
    )
    others = tuple(conflict for conflict in merged.conflicts if conflict.path != path)
    return Merged(context.store.apply(merged.tree, edits), others)


def marks_by_title(context: RunContext, plan: PlanFile, items: Sequence[Item]) -> dict[int, Mark]:
    """A task that has been reworded, repeated or finished on the base keeps the base's mark."""
    redact = context.redactor.redact
    ours, theirs = defaultdict(list), defaultdict(list)
    for item in items:
        ours[item.title, item.details].append(item)
    for task in plan.tasks:
        theirs[redact(task.title), redact(task.details)].append(task)
    return {
        task.line: Mark(item.state)
        for words, tasks in theirs.items()
        if len(tasks) == len(ours[words])
        for task, item in zip(tasks, ours[words], strict=True)
        if item.state != item.first_state and task.mark != Mark.DONE
    }
