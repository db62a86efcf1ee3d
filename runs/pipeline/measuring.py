"""Runs a run's tests: for evidence in fresh containers, side by side, and each tree only once."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from django.db import connection

from policy import Policy
from runs.agent.suite_text import counts, headline
from runs.core.events import add_event
from runs.core.evidence import Purpose
from runs.core.models import Event, Measurement, Run
from runs.pipeline.leases import Lease
from runs.pipeline.live_output import watching
from sandbox import ProjectSandbox
from sandbox.results import SuiteResult
from sandbox.workspace import GitStore

CODER_LABEL = "The coder's test run"


class Measurer:
    def __init__(
        self, lease: Lease, project: ProjectSandbox, store: GitStore, policy: Policy, base_tree: str
    ) -> None:
        self.lease = lease
        self.project = project
        self.store = store
        self.policy = policy
        self.base_tree = base_tree
        self.closed = threading.Event()
        self.threads = ThreadPoolExecutor(len(Purpose), thread_name_prefix="measure")
        self.started: dict[str, Future[SuiteResult]] = {}

    def should_stop(self) -> bool:
        return self.closed.is_set() or self.lease.stopped.is_set()

    def close(self) -> None:
        self.closed.set()
        self.threads.shutdown(cancel_futures=True)

    def install(self) -> None:
        with watching(self.lease, "Install", self.should_stop) as watch:
            self.project.prepare(watch)

    def start(self, tree: str, purpose: Purpose) -> Future[SuiteResult]:
        if tree not in self.started:
            self.started[tree] = self.threads.submit(self.measure, tree, purpose.label)
        return self.started[tree]

    def baseline(self) -> Future[SuiteResult]:
        return self.start(self.base_tree, Purpose.BASE)

    def measure(self, tree: str, label: str) -> SuiteResult:
        try:
            if stored := Measurement.objects.filter(run_id=self.lease.run_id, tree=tree).first():
                return SuiteResult.model_validate(stored.result)
            with watching(self.lease, label, self.should_stop) as watch:
                result = self.project.measure(self.store.snapshot(tree, self.policy), watch)
            with self.lease.writing() as run:
                Measurement.objects.create(run=run, tree=tree, result=result.model_dump(mode="json"))
                announce(run, label, result)
            return result
        finally:
            connection.close()

    def try_tests(self, tree: str, selectors: Sequence[str]) -> SuiteResult:
        """For the coder's eyes only: it never becomes evidence."""
        with watching(self.lease, CODER_LABEL, self.should_stop) as watch:
            result = self.project.try_tests(self.store.snapshot(tree, self.policy), watch, tuple(selectors))
        with self.lease.writing() as run:
            announce(run, CODER_LABEL, result)
        return result


def announce(run: Run, label: str, result: SuiteResult) -> None:
    text = f"{label}: {headline(result)}"
    add_event(run, Event.Kind.TESTS, text, label=label, seconds=result.seconds, **counts(result))
