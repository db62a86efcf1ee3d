"""One run's use of the sandbox: a recipe and a base, fixed, and any number of trees to test."""

import hashlib
import json
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from policy import Redactor
from sandbox import plans, scripts
from sandbox.drivers.base import Driver
from sandbox.environments import Environment, Installer
from sandbox.errors import InstallError, SandboxUnavailableError
from sandbox.execution import Execution, Executor
from sandbox.results import CommandResult, DependencyUpdate, SuiteResult
from sandbox.settings import SandboxSettings
from sandbox.suites import Reader
from sandbox.toolchains import Recipe
from sandbox.watch import POLL_SECONDS, Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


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
        self._prepared: tuple[Installer, Reader, Environment | None] | None = None

    def __exit__(self, *_: object) -> None:
        self._prepared = None

    def prepare(self, watch: Watch) -> None:
        """Gets the image and installs the base's dependencies, unless that has been done."""
        self._prepare(watch)

    def fingerprint(self, watch: Watch) -> str:
        """Changes whenever the same tree could give other results."""
        _, reader, environment = self._prepare(watch)
        plan = plans.plan_tests(self._recipe, ())
        parts = (
            self._driver.name,
            reader.executor.image.id,
            environment and environment.store,
            self._recipe.model_dump(mode="json"),
            scripts.render(plan, kit="", restore=True),
            {name: hashlib.sha256(content).hexdigest() for name, content in plan.files.items()},
        )
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def anticipate(self, snapshot: "Snapshot", count: int = 1) -> None:
        """A hint that this many calls of `measure` will come, on trees like this one."""

    def measure(self, snapshot: "Snapshot", watch: Watch, selectors: Sequence[str] = ()) -> SuiteResult:
        """Builds and tests the snapshot in a fresh container with no network."""
        selectors = plans.selectors_within(self._recipe.folder, selectors)
        reader, environment, done = self._execute(plans.plan_tests(self._recipe, selectors), snapshot, watch)
        return reader.suite(snapshot, selectors, environment, done)

    def try_tests(self, snapshot: "Snapshot", watch: Watch, selectors: Sequence[str] = ()) -> SuiteResult:
        """The coder's own test runs. Never use the result as evidence."""
        return self.measure(snapshot, watch, selectors)

    def check(self, snapshot: "Snapshot", command: str, watch: Watch) -> CommandResult:
        """Runs a command in a fresh container, from which no file comes back."""
        plan = plans.plan_command(self._recipe, command)
        plan = replace(plan, steps=(*plans.plan_setup(self._recipe).steps, *plan.steps))
        reader, _, done = self._execute(plan, snapshot, watch)
        return reader.command(done)

    def run_command(self, snapshot: "Snapshot", command: str, watch: Watch) -> CommandResult:
        return self.check(snapshot, command, watch)

    def update_dependencies(self, snapshot: "Snapshot", watch: Watch) -> DependencyUpdate:
        """Installs the tree's own dependencies, for this run alone. Raises InstallError."""
        return self._prepare(watch)[0].update(snapshot, watch)

    def _execute(
        self, plan: scripts.Plan, snapshot: "Snapshot", watch: Watch
    ) -> tuple[Reader, Environment | None, Execution]:
        limits = self._recipe.limits
        for _ in range(2):
            installer, reader, _base = self._prepare(watch)
            try:
                environment = installer.for_tree(snapshot, watch)
            except InstallError as error:
                return reader, None, reader.not_installed(error)
            store = environment.store if environment else ""
            with self._driver.surroundings.services(
                self._recipe.services, run=self._run, limits=limits, watch=watch
            ) as access:
                done = reader.executor.execute(
                    plans.with_access(plan, access),
                    snapshot,
                    limits,
                    watch,
                    store=store,
                    network=access.network,
                )
            if not (environment and done.store_missing):
                return reader, environment, done
            # Someone has removed the volume since it was published.
            self._driver.stores.withdraw(environment.key, store)
            self._prepared = None
        raise SandboxUnavailableError(
            "The installed dependencies keep vanishing. Is something pruning volumes?"
        )

    def _prepare(self, watch: Watch) -> tuple[Installer, Reader, Environment | None]:
        while not self._preparing.acquire(timeout=POLL_SECONDS):
            watch.raise_if_stopped()
        try:
            if (prepared := self._prepared) is None:
                image = self._driver.ensure_image(watch, self._recipe.image)
                executor = Executor(self._driver, self._redactor, image, self._run)
                installer = Installer(self._settings, executor, self._recipe, self._base, self._repository)
                reader = Reader(self._recipe, executor, self._base.tree)
                prepared = self._prepared = installer, reader, installer.ensure(watch)
            return prepared
        finally:
            self._preparing.release()
