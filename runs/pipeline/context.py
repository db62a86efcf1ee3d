"""What the stages of one run share while a worker holds it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from policy import Policy
from runs.core.events import add_event
from runs.core.models import ChangedFile, Event, Run
from runs.core.states import State
from runs.core.transitions import move
from runs.forges import Forge
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.leases import Lease
from runs.pipeline.measuring import Measurer
from sandbox import Recipe
from sandbox.workspace import FileEdit, GitStore


class RunContext(ExitStack):
    def __init__(self, lease: Lease) -> None:
        super().__init__()
        self.lease = lease
        self.run = Run.objects.get(pk=lease.run_id)
        self.repository = self.run.repository
        self.policy = Policy()
        self.redactor = current_options().redactor

    @contextmanager
    def writing(self) -> Iterator[Run]:
        with self.lease.writing() as run:
            yield run
        self.run = run

    def advance(self, target: State, *, reason: str = "", **fields: Any) -> None:
        """Ends a stage: its results and the move are one write."""
        with self.writing() as run:
            for name, value in fields.items():
                setattr(run, name, value)
            move(run, target, reason=reason)

    def tell(self, kind: Event.Kind, text: str, **data: Any) -> None:
        with self.lease.writing() as run:
            add_event(run, kind, text, **data)

    @cached_property
    def forge(self) -> Forge:
        return services.forge_for(self.repository)

    @cached_property
    def store(self) -> GitStore:
        return services.store_for(self.repository)

    @cached_property
    def base_tree(self) -> str:
        if not self.store.has_commit(self.run.base_commit):
            self.store.fetch_commit(self.forge.remote(), self.run.base_commit, self.run.base)
        return self.store.tree_of(self.run.base_commit)

    def restored_tree(self) -> str:
        """The run's tree, rebuilt from the database, since this worker's disk may never have seen it."""
        base_tree = self.base_tree
        if self.run.tree == base_tree:
            return base_tree
        in_base = self.store.entries(base_tree)
        edits = [
            FileEdit(row.path, row.mode, None if row.content is None else bytes(row.content))
            for row in ChangedFile.objects.filter(run=self.run)
            if row.content is not None or row.path in in_base
        ]
        # Deletions first: a file may have given way to a folder of the same name.
        tree = self.store.apply(base_tree, sorted(edits, key=lambda edit: edit.content is not None))
        if tree != self.run.tree:
            raise RuntimeError(f"The stored edits give tree {tree}, not {self.run.tree}.")
        return tree

    @cached_property
    def measurer(self) -> Measurer | None:
        """None for a repository with no tests that we know how to run."""
        if self.run.recipe is None:
            return None
        project = services.shared_sandbox().project(
            Recipe.model_validate(self.run.recipe),
            self.store.snapshot(self.base_tree, self.policy),
            repository=str(self.repository.pk),
            run=self.run.key,
        )
        measurer = Measurer(self.lease, self.enter_context(project), self.store, self.policy, self.base_tree)
        self.callback(measurer.close)
        return measurer
