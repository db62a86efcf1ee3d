"""What the stages of one run share while a worker holds it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from policy import OutageError
from runs.budgets import caps
from runs.budgets.models import Budget
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.terms import policy_of
from runs.core.transitions import move
from runs.forges import Forge
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.leases import Lease
from runs.pipeline.measuring import Measurer
from runs.pipeline.outages import writing_once_possible
from runs.pipeline.people import report_unread_messages
from runs.pipeline.projects import PlannedProject, Reach, reach_of
from runs.pipeline.stored_edits import rebuild_tree
from runs.repos.models import Repository
from sandbox.workspace import GitStore, Snapshot


class RunContext(ExitStack):
    def __init__(self, lease: Lease) -> None:
        super().__init__()
        self.lease = lease
        self.run = Run.objects.select_related("repository").get(pk=lease.run_id)
        self.repository = self.run.repository
        self.policy = policy_of(self.run)
        self.redactor = current_options().redactor
        self.measurers: dict[str, Measurer] = {}
        self._rebuilt = ("", "")

    @contextmanager
    def writing(self) -> Iterator[Run]:
        with writing_once_possible(self.lease) as run:
            state = run.state
            yield run
            if run.state != state:
                report_unread_messages(run)
        self.run = run

    def advance(self, target: State, *, reason: str = "", **fields: Any) -> None:
        """Ends a stage: its results and the move are one write."""
        with self.writing() as run:
            for name, value in fields.items():
                setattr(run, name, value)
            move(run, target, reason=reason)

    def check_time(self) -> None:
        caps.check_time(Budget.objects.get(pk=self.run.budget_id))

    def tell(self, kind: Event.Kind, text: str, **data: Any) -> None:
        with writing_once_possible(self.lease) as run:
            add_event(run, kind, text, **data)

    @cached_property
    def forge(self) -> Forge:
        is_local = self.repository.kind == Repository.Kind.LOCAL
        # With a broker there can be workers on other machines, and one of those may have the folder.
        if is_local and current_options().redis_url and not os.path.lexists(self.repository.source):
            raise OutageError(
                f"The worker {services.worker_name()} has no folder {self.repository.source}. "
                "Mount a local repository at the same path on every worker."
            )
        return services.forge_for(self.repository)

    @cached_property
    def store(self) -> GitStore:
        return services.store_for(self.repository)

    @cached_property
    def base(self) -> Snapshot:
        if not self.store.has_commit(self.run.base_commit):
            branch = self.run.continued_branch or self.run.base
            self.store.fetch_commit(self.forge.remote(), self.run.base_commit, branch)
        return self.store.snapshot(self.store.tree_of(self.run.base_commit), self.policy)

    @property
    def trusted(self) -> Snapshot:
        """The base less all that its pull request added. Guides, commands and installs come from here."""
        if not self.run.trusted_commit:
            return self.base
        self.store.fetch_commit(self.forge.remote(), self.run.trusted_commit, self.run.base)
        return self.store.snapshot(self.store.tree_of(self.run.trusted_commit), self.policy)

    @property
    def base_tree(self) -> str:
        return self.base.tree

    def forget_base(self) -> None:
        """Ends the containers, and drops all else that was made for a base that is being replaced."""
        self.close()
        self.measurers.clear()
        for name in ("base", "projects"):
            self.__dict__.pop(name, None)

    def restored_tree(self) -> str:
        """The run's tree, rebuilt from the database, since this worker's disk may never have seen it."""
        if (trees := (self.base_tree, self.run.tree)) != self._rebuilt:
            rebuild_tree(self.run, self.store, self.base_tree)
            self._rebuilt = trees
        return self.run.tree

    @cached_property
    def projects(self) -> list[PlannedProject]:
        return [PlannedProject.model_validate(stored) for stored in self.run.projects]

    @property
    def only_project(self) -> PlannedProject | None:
        """None in a monorepo, where nothing is installed or run before a change touches it."""
        return self.projects[0] if len(self.projects) == 1 and not self.projects[0].name else None

    def reach(self, tree: str) -> Reach:
        return reach_of([change.path for change in self.store.changes(self.base_tree, tree)], self.projects)

    def measurer(self, project: PlannedProject) -> Measurer:
        if project.name not in self.measurers:
            opened = services.shared_sandbox().project(
                project.recipe, self.trusted, repository=str(self.repository.pk), run=self.run.key
            )
            sandbox = self.enter_context(opened)
            measurer = Measurer(self.lease, project, sandbox, self.store, self.policy, self.base)
            self.callback(measurer.close)
            self.measurers[project.name] = measurer
        return self.measurers[project.name]
