"""Fixes the base and the test commands, and installs dependencies, before any money is spent."""

from runs.core.events import add_event
from runs.core.models import Event
from runs.core.states import State
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.context import RunContext
from sandbox import ProjectSettings, detect_recipe
from sandbox.workspace import Snapshot, default_branch

NO_TESTS = (
    "No tests were found, and the repository has no test command, so nothing can be verified. "
    "An admin can set one on the repository's page."
)


def begin(context: RunContext) -> None:
    context.advance(State.PREPARING)


def prepare(context: RunContext) -> None:
    model = context.run.model or current_options().model
    services.model_for(model)
    if not context.run.base_commit:
        fix_base(context, model)
    if context.measurer:
        context.measurer.install()
    context.advance(State.PLANNING)


def fix_base(context: RunContext, model: str) -> None:
    remote = context.forge.remote()
    base = context.run.base or default_branch(remote)
    commit = context.store.fetch(remote, base)
    snapshot = context.store.snapshot(context.store.tree_of(commit), context.policy)
    project = ProjectSettings.model_validate(context.repository.project)
    recipe = detect_recipe(snapshot, project, version_tag=context.store.nearest_tag(commit))
    notes = [*not_fetched(snapshot), *([] if recipe else [NO_TESTS])]

    with context.writing() as run:
        run.model, run.base, run.base_commit, run.tree = model, base, commit, snapshot.tree
        run.recipe = recipe.model_dump(mode="json") if recipe else None
        # The web process could redact only by pattern: it does not know the keys.
        run.task = context.redactor.redact(run.task)
        run.save()
        add_event(run, Event.Kind.PROGRESS, f"Working from {base} at {commit[:12]}.")
        for note in notes:
            add_event(run, Event.Kind.NOTE, note)


def not_fetched(snapshot: Snapshot) -> list[str]:
    kinds = (("Submodules", snapshot.submodules), ("Git LFS files", snapshot.lfs_pointers()))
    return [
        f"{kind} were not fetched, and stay as they are: {some_of(paths)}." for kind, paths in kinds if paths
    ]


def some_of(paths: tuple[str, ...], most: int = 10) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more
