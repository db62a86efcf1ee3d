"""One run's use of the sandbox: a recipe and a base, fixed, and any number of trees to test."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from policy import Redactor
from policy.errors import UserError
from sandbox import scripts
from sandbox.drivers.base import Driver
from sandbox.environments import Environment, Installer
from sandbox.errors import SandboxUnavailableError
from sandbox.execution import Execution, Executor, describe_limit
from sandbox.output import clean
from sandbox.reports import Report, read_report
from sandbox.results import Ending, SuiteResult
from sandbox.settings import SandboxSettings
from sandbox.toolchains import Recipe, toolchain_for
from sandbox.toolchains.paths import manifests_of
from sandbox.watch import POLL_SECONDS, Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

MOST_SELECTORS = 1000
LONGEST_SELECTOR = 4096


class ProjectSandbox(AbstractContextManager["ProjectSandbox"]):
    """Made by `Sandbox.project`. Several threads may measure at once."""

    def __init__(
        self,
        settings: SandboxSettings,
        driver: Driver,
        redactor: Redactor,
        recipe: Recipe,
        base: "Snapshot",
        *,
        repository: str,
        run: str,
    ) -> None:
        self._settings = settings
        self._driver = driver
        self._redactor = redactor
        self._recipe = recipe
        self._base = base
        self._repository = repository
        self._run = run
        self._preparing = threading.Lock()
        self._prepared: tuple[Executor, Environment | None] | None = None

    def __exit__(self, *_: object) -> None:
        """No container outlives the call that started it, so there is only the environment to let go of."""
        self._prepared = None

    def prepare(self, watch: Watch) -> None:
        """Gets the image and installs the base's dependencies, unless that has been done."""
        self._prepare(watch)

    def measure(self, snapshot: "Snapshot", watch: Watch, selectors: Sequence[str] = ()) -> SuiteResult:
        """Builds and tests the snapshot in a fresh container with no network."""
        _check(selectors)
        plan = toolchain_for(self._recipe).test_plan(self._recipe, selectors)
        for _ in range(2):
            executor, environment = self._prepare(watch)
            store = environment.store if environment else ""
            done = executor.execute(plan, snapshot, self._recipe.limits, watch, store=store)
            if not (environment and done.store_missing):
                return self._result(snapshot, selectors, executor, environment, done)
            # Someone has removed the volume since it was published.
            self._driver.stores.withdraw(environment.key, store)
            self._prepared = None
        raise SandboxUnavailableError(
            "The installed dependencies keep vanishing. Is something pruning volumes?"
        )

    def try_tests(self, snapshot: "Snapshot", watch: Watch, selectors: Sequence[str] = ()) -> SuiteResult:
        """The coder's own test runs. Never use the result as evidence."""
        return self.measure(snapshot, watch, selectors)

    def _prepare(self, watch: Watch) -> tuple[Executor, Environment | None]:
        while not self._preparing.acquire(timeout=POLL_SECONDS):
            watch.raise_if_stopped()
        try:
            if (prepared := self._prepared) is None:
                executor = Executor(
                    self._driver,
                    self._redactor,
                    self._driver.ensure_image(watch, self._recipe.image),
                    self._run,
                )
                installer = Installer(self._settings, executor, self._recipe, self._base, self._repository)
                prepared = self._prepared = executor, installer.ensure(watch)
            return prepared
        finally:
            self._preparing.release()

    def _result(
        self,
        snapshot: "Snapshot",
        selectors: Sequence[str],
        executor: Executor,
        environment: Environment | None,
        done: Execution,
    ) -> SuiteResult:
        recipe = self._recipe
        if done.reached(scripts.TEST):
            report = read_report(recipe, done.report, done.exit_code, self._redactor)
        else:
            report = Report({}, problem="The tests did not start.")
        notes = [*self._driver.notes, *report.notes]
        if limit := describe_limit(done.ending, recipe.limits):
            notes.append(f"The run reached {limit}.")
        if done.ending is Ending.BUILD_FAILED:
            notes.append("The project could not be built from this tree, so no test ran.")
        if selectors and not recipe.per_test:
            notes.append("This test command takes no selectors, so all of it ran.")
        if environment:
            notes += self._environment_notes(environment, snapshot)
        command = toolchain_for(recipe).describe_test(recipe, selectors)
        return SuiteResult(
            tree=snapshot.tree,
            command=clean(command, self._redactor, 2000),
            ending=done.ending,
            exit_code=done.exit_code,
            seconds=done.seconds,
            output=done.output,
            cases=report.cases,
            per_test=recipe.per_test,
            report_problem=report.problem,
            withheld=tuple(snapshot.withheld),
            driver=self._driver.name,
            image=executor.image.name,
            notes=tuple(clean(note, self._redactor, 1000) for note in notes),
        )

    def _environment_notes(self, environment: Environment, snapshot: "Snapshot") -> list[str]:
        notes = list(environment.notes)
        if snapshot.tree == self._base.tree:
            return notes
        before, after = (manifests_of(tree, self._recipe.manifests) for tree in (self._base, snapshot))
        if changed := sorted({path for path, _ in before.items() ^ after.items()}):
            notes.append(
                f"This tree changes {', '.join(changed)}, but was tested with the base's dependencies: "
                "any that it adds or upgrades were not installed."
            )
        if environment.generated:
            notes.append(
                "The install command ran on the base, so files that it made may be out of date for this "
                f"tree, such as {', '.join(environment.generated)}."
            )
        return notes


def _check(selectors: Sequence[str]) -> None:
    if len(selectors) > MOST_SELECTORS:
        raise UserError(f"Give at most {MOST_SELECTORS} selectors, or select whole files.")
    if any(not text.strip() or "\0" in text or len(text) > LONGEST_SELECTOR for text in selectors):
        raise UserError("A selector must be a path or a test id, such as tests/test_a.py::test_b.")
