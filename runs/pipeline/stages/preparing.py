"""Fixes the base and the test commands, and installs dependencies, before any money is spent."""

from policy import CommandMode
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.pipeline import continuing, services
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import extensions
from runs.pipeline.model_choice import model_of, models_by_role
from runs.pipeline.projects import plan_projects
from runs.pipeline.proof.wording import NO_TESTS
from runs.pipeline.shared_fetches import fetch_together
from runs.pipeline.terms import confirm_custom_agent, fix_terms
from sandbox.workspace import default_branch


def begin(context: RunContext) -> None:
    fix_terms(context)
    # If no worker was up when it was typed, the web process could redact it only by pattern.
    context.advance(State.PREPARING, task=context.redactor.redact(context.run.task))


def prepare(context: RunContext) -> None:
    if context.run.kind == Run.Kind.CHECK:
        fix_base(context, model="")
        context.advance(State.VERIFYING)
        return
    model = model_of(context.run)
    for spec in (model, *models_by_role(context.run, model).values()):
        services.model_for(spec)
    fix_base(context, model=model)
    confirm_custom_agent(context)
    for preparation in extensions().preparations:
        preparation(context)
    if (project := context.only_project) and project.has_tests:
        context.measurer(project).install()
    context.advance(State.PLANNING)


def starting_point(context: RunContext) -> tuple[str, str, str]:
    """The base's name, the commit to build on, and the commit to trust where that is another."""
    if context.run.continued_branch:
        return continuing.starting_point(context)
    remote = context.forge.remote()
    base = context.run.base or fetch_together(context.store.path, lambda: default_branch(remote))
    return base, fetch_together((context.store.path, base), lambda: context.store.fetch(remote, base)), ""


def fix_base(context: RunContext, *, model: str, commit: str = "") -> None:
    """`commit` is taken in place of the base's head."""
    if context.run.base_commit:
        return
    if commit:
        base, trusted = context.run.base, ""
        context.store.fetch_commit(context.forge.remote(), commit, base)
    else:
        base, commit, trusted = starting_point(context)
    store = context.store

    def read_base() -> tuple[str, int] | None:
        # Those that share this call find the listing in memory.
        store.listing(store.tree_of(commit))
        return store.nearest_tag(trusted or commit)

    version_tag = fetch_together((store.path, commit, trusted), read_base)
    context.base = store.snapshot(store.tree_of(commit), context.policy)
    context.run.base, context.run.trusted_commit = base, trusted
    projects = plan_projects(context.repository, context.trusted, version_tag, context.redactor)

    with context.writing() as run:
        run.role_models = models_by_role(run, model)
        run.model, run.base, run.base_commit, run.tree = model, base, commit, context.base_tree
        run.trusted_commit = trusted
        run.projects = [project.model_dump(mode="json") for project in projects]
        run.offers_commands = context.repository.command_mode != CommandMode.OFF
        run.save()
        add_event(run, Event.Kind.PROGRESS, f"Working from {run.continued_branch or base} at {commit[:12]}.")
        if run.kind == Run.Kind.CHAT:
            return
        if run.role_models:
            served = ", ".join(f"{role} {spec}" for role, spec in run.role_models.items())
            add_event(run, Event.Kind.PROGRESS, f"Roles with a model of their own: {served}.")
        if not any(project.has_tests or project.declared_no_tests for project in projects):
            add_event(run, Event.Kind.NOTE, NO_TESTS)
