"""One project's containers within a run. Evidence is measured side by side, and each tree only once."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from datetime import timedelta
from typing import TypeVar

from django.db import connection
from django.utils import timezone

from policy import Policy
from runs.agent.suite_text import counts, headline, problem_of
from runs.core.events import add_event
from runs.core.evidence import Purpose, titled
from runs.core.models import Event, Measurement, Run
from runs.pipeline.leases import Lease
from runs.pipeline.live_output import watching
from runs.pipeline.projects import PlannedProject
from sandbox import ProjectSandbox, Watch
from sandbox.results import CommandResult, DependencyUpdate, SuiteResult
from sandbox.workspace import GitStore, Snapshot

# Tests can depend on the date.
BASELINE_LIFE = timedelta(hours=24)
REUSED_BASELINE = "The base was measured in run"

Result = TypeVar("Result")


class Measurer:
    def __init__(
        self,
        lease: Lease,
        project: PlannedProject,
        sandbox: ProjectSandbox,
        store: GitStore,
        policy: Policy,
        base: Snapshot,
    ) -> None:
        self.lease = lease
        self.project = project
        self.sandbox = sandbox
        self.store = store
        self.policy = policy
        self.base = base
        self.closed = threading.Event()
        self.threads = ThreadPoolExecutor(len(Purpose) + 2, thread_name_prefix="measure")
        self.started: dict[str, Future[SuiteResult]] = {}

    def close(self) -> None:
        self.closed.set()
        self.threads.shutdown(cancel_futures=True)

    def install(self) -> None:
        with self.watching("Install") as watch:
            self.sandbox.prepare(watch)

    def baseline(self) -> Future[SuiteResult]:
        return self.start(self.base.tree, Purpose.BASE)

    def finished_baseline(self) -> SuiteResult | None:
        baseline = self.baseline()
        return baseline.result() if baseline.done() and not baseline.exception() else None

    def start(
        self, tree: str, purpose: Purpose, *, dependencies_of: str = "", again: bool = False
    ) -> Future[SuiteResult]:
        """`dependencies_of` names another tree, whose dependencies this one is to be tested with.

        `again` asks for a second measurement, which never comes from an earlier run.
        """
        if tree in (self.base.tree, dependencies_of):
            dependencies_of = ""
        key = hashlib.sha256(f"{tree} {dependencies_of}".encode()).hexdigest() if dependencies_of else tree
        label = purpose.label
        if again:
            key, label = hashlib.sha256(f"{key} again".encode()).hexdigest(), f"{label}, again"
        if key not in self.started:
            self.started[key] = self.in_background(lambda: self.measure(key, tree, label, dependencies_of))
        return self.started[key]

    def start_lint(self, tree: str) -> Future[CommandResult]:
        return self.start_check(tree, "Lint", self.project.recipe.lint_command)

    def start_check(self, tree: str, label: str, command: str) -> Future[CommandResult]:
        def check() -> CommandResult:
            with self.watching(label) as watch:
                return self.sandbox.check(self.snapshot(tree), command, watch)

        return self.in_background(check)

    def withdraw_baseline(self) -> None:
        """Later runs measure the base anew."""
        with self.lease.writing() as run:
            Measurement.objects.filter(
                run__repository_id=run.repository_id, project=self.project.name, tree=self.base.tree
            ).update(fingerprint="")

    def anticipate(self, count: int) -> None:
        """Starts the containers for the evidence while the coder still works."""
        self.sandbox.anticipate(self.base, count)

    def try_tests(self, tree: str, selectors: Sequence[str]) -> SuiteResult:
        """For the coder's eyes only: it never becomes evidence."""
        label = "The coder's test run"
        with self.watching(label) as watch:
            result = self.sandbox.try_tests(self.snapshot(tree), watch, tuple(selectors))
        with self.lease.writing() as run:
            self.announce(run, label, result)
        return result

    def run_command(self, tree: str, command: str) -> CommandResult:
        with self.watching("The coder's command") as watch:
            return self.sandbox.run_command(self.snapshot(tree), command, watch)

    def update_dependencies(self, tree: str) -> DependencyUpdate:
        with self.watching("The change's dependencies") as watch:
            return self.sandbox.update_dependencies(self.snapshot(tree), watch)

    def measure(self, key: str, tree: str, label: str, dependencies_of: str) -> SuiteResult:
        ours = Measurement.objects.filter(run_id=self.lease.run_id, project=self.project.name, tree=key)
        if stored := ours.first():
            return SuiteResult.model_validate(stored.result)
        with self.watching(label) as watch:
            fingerprint = self.baseline_fingerprint(watch) if key == self.base.tree else ""
            earlier = self.earlier_baseline(fingerprint)
            other = self.snapshot(dependencies_of) if dependencies_of else None
            result = earlier or self.sandbox.measure(self.snapshot(tree), watch, dependencies_of=other)
        with self.lease.writing() as run:
            Measurement.objects.create(
                run=run,
                project=self.project.name,
                tree=key,
                result=result.model_dump(mode="json"),
                # Only a whole result that this run measured itself is offered to later ones.
                fingerprint="" if earlier or problem_of(result) else fingerprint,
            )
            self.announce(run, f"{label}{', as measured earlier' if earlier else ''}", result)
        return result

    def baseline_fingerprint(self, watch: Watch) -> str:
        parts = [self.sandbox.fingerprint(watch), self.base.tree, self.base.withheld]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def earlier_baseline(self, fingerprint: str) -> SuiteResult | None:
        run = Run.objects.only("kind", "repository_id").get(pk=self.lease.run_id)
        if not fingerprint or run.kind == Run.Kind.CHECK:
            return None
        stored = Measurement.objects.filter(
            fingerprint=fingerprint,
            run__repository_id=run.repository_id,
            at__gt=timezone.now() - BASELINE_LIFE,
        ).last()
        if stored is None:
            return None
        result = SuiteResult.model_validate(stored.result)
        note = f"{REUSED_BASELINE} {stored.run_id}, on the same tree in the same environment."
        return result.model_copy(update={"notes": (*result.notes, note)})

    def snapshot(self, tree: str) -> Snapshot:
        return self.base if tree == self.base.tree else self.store.snapshot(tree, self.policy)

    def watching(self, label: str) -> AbstractContextManager[Watch]:
        def should_stop() -> bool:
            return self.closed.is_set() or self.lease.stopped.is_set()

        return watching(self.lease, titled(self.project.name, label), should_stop)

    def in_background(self, work: Callable[[], Result]) -> Future[Result]:
        def run() -> Result:
            try:
                return work()
            finally:
                connection.close()

        return self.threads.submit(copy_context().run, run)

    def announce(self, run: Run, label: str, result: SuiteResult) -> None:
        label = titled(self.project.name, label)
        text = f"{label}: {headline(result)}"
        add_event(run, Event.Kind.TESTS, text, label=label, seconds=result.seconds, **counts(result))
