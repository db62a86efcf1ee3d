"""One run's use of the sandbox: a recipe and a base, fixed, and any number of trees to test."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from policy import Redactor, UserError
from sandbox import plans, scripts, turns
from sandbox.commands import Changes, changes_made
from sandbox.drivers.base import Driver
from sandbox.environments import Environment, Installer
from sandbox.errors import InstallError, SandboxUnavailableError
from sandbox.execution import Execution, Executor
from sandbox.pool import Pool
from sandbox.results import CommandResult, DependencyUpdate, Ending, SuiteResult
from sandbox.session import ConfusedError, Session
from sandbox.settings import SandboxSettings
from sandbox.slots import Slots
from sandbox.suites import Reader
from sandbox.toolchains import Recipe
from sandbox.watch import POLL_SECONDS, Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_NOT_BUILT = "The project does not build from this tree. The command ran all the same."
_DISTURBED = "The command disturbed its container, which was replaced. None of its changes was kept."


@dataclass(frozen=True)
class _Prepared:
    installer: Installer
    reader: Reader
    environment: Environment | None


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
        slots: Slots | None = None,
    ) -> None:
        self._settings = settings
        self._driver = driver
        self._redactor = redactor
        self._recipe = recipe
        self._base = base
        self._repository = repository
        self._run = run
        self._preparing = threading.Lock()
        self._prepared: _Prepared | None = None
        self._pool = Pool()
        self._slots = slots or Slots()
        self._slots.reclaim_from(self._pool)
        self._anticipated: tuple[Snapshot, int] | None = None

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Returns once every container that is not in use is gone. Those in use go when their calls end."""
        self._pool.close()

    def prepare(self, watch: Watch) -> None:
        """Gets the image and installs the base's dependencies, unless that has been done."""
        self._prepare(watch)

    def fingerprint(self, watch: Watch) -> str:
        """Changes whenever the same tree could give other results."""
        prepared, plan = self._prepare(watch), plans.plan_tests(self._recipe, ())
        parts = (
            self._driver.name,
            self._settings.runtime,
            prepared.reader.executor.image.id,
            _store(prepared.environment),
            self._recipe.model_dump(mode="json"),
            turns.LOOP + scripts.run_steps(plan),
            {name: hashlib.sha256(content).hexdigest() for name, content in plan.files.items()},
        )
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def anticipate(self, snapshot: "Snapshot", count: int = 1) -> None:
        """Keeps `count` fresh containers ready for coming calls on trees like this one. Returns at once.

        They have the base's environment, and start once that is installed.
        """
        self._anticipated = snapshot, count
        if prepared := self._prepared:
            self._fill(prepared, _store(prepared.environment), snapshot, count)

    def measure(
        self,
        snapshot: "Snapshot",
        watch: Watch,
        selectors: Sequence[str] = (),
        *,
        dependencies_of: "Snapshot | None" = None,
    ) -> SuiteResult:
        """Builds and tests the snapshot in a fresh container with no network.

        It has its own dependencies, unless another tree's are asked for.
        """
        return self._test(snapshot, watch, selectors, warm=False, dependencies_of=dependencies_of)

    def try_tests(self, snapshot: "Snapshot", watch: Watch, selectors: Sequence[str] = ()) -> SuiteResult:
        """The coder's own test runs, in a container that is used again. Never use the result as evidence."""
        try:
            return self._test(snapshot, watch, selectors, warm=self._driver.confined)
        except ConfusedError:
            return self.measure(snapshot, watch, selectors)

    def check(self, snapshot: "Snapshot", command: str, watch: Watch) -> CommandResult:
        """Builds the snapshot and runs a command in a fresh container, from which no file comes back."""
        plan = plans.plan_command(self._recipe, command)
        plan = replace(plan, steps=(*plans.plan_setup(self._recipe).steps, *plan.steps))
        reader, _, done = self._use(snapshot, watch, lambda own: own.run(plan, snapshot, watch, last=True))
        return reader.command(done)

    def run_command(self, snapshot: "Snapshot", command: str, watch: Watch) -> CommandResult:
        """Runs an agent's command in the warm container, and brings back what it changed."""
        if not self._driver.confined:
            raise UserError("Commands run only in a container. Unset FORGEAI_SANDBOX_DRIVER.")
        setup, plan = plans.plan_setup(self._recipe), plans.plan_command(self._recipe, command)
        notes: list[str] = []
        changes = Changes()

        def work(session: Session) -> Execution:
            nonlocal changes
            notes.clear()
            if setup.steps and not session.is_built(snapshot):
                built = session.run(setup, snapshot, Watch(watch.should_stop))
                if not session.alive:
                    return built
                if built.exit_code == 0:
                    session.built()
                else:
                    notes.append(_NOT_BUILT)
            done = session.run(plan, snapshot, watch)
            changes = changes_made(session, snapshot, watch)
            return done

        try:
            reader, _, done = self._use(snapshot, watch, work, warm=True)
        except ConfusedError:
            return CommandResult(Ending.EXITED, None, 0.0, "", notes=(_DISTURBED,))
        return reader.command(done, changes.edits, [*notes, *changes.notes])

    def update_dependencies(self, snapshot: "Snapshot", watch: Watch) -> DependencyUpdate:
        """Installs the tree's own dependencies, for this run alone. Raises InstallError."""
        return self._prepare(watch).installer.update(snapshot, watch)

    def _test(
        self,
        snapshot: "Snapshot",
        watch: Watch,
        selectors: Sequence[str],
        *,
        warm: bool,
        dependencies_of: "Snapshot | None" = None,
    ) -> SuiteResult:
        selectors = plans.selectors_within(self._recipe.folder, selectors)
        plan = plans.plan_tests(self._recipe, selectors)
        reader, environment, done = self._use(
            snapshot,
            watch,
            lambda own: own.run(plan, snapshot, watch, last=not warm),
            warm=warm,
            dependencies_of=dependencies_of,
        )
        return reader.suite(snapshot, selectors, environment, done)

    def _use(
        self,
        snapshot: "Snapshot",
        watch: Watch,
        work: Callable[[Session], Execution],
        *,
        warm: bool = False,
        dependencies_of: "Snapshot | None" = None,
    ) -> tuple[Reader, Environment | None, Execution]:
        for attempt in range(3):
            prepared = self._prepare(watch)
            try:
                environment = prepared.installer.for_tree(dependencies_of or snapshot, watch)
            except InstallError as error:
                return prepared.reader, None, prepared.reader.not_installed(error)
            try:
                session = self._session(prepared, _store(environment), snapshot, watch, warm, new=attempt > 0)
                with self._pool.working(), session as own:
                    done = work(own)
                    if done.store_missing:
                        # Docker made an empty volume of that name, which cannot be removed while in use.
                        own.close()
            except ConfusedError as error:
                if error.ran or attempt > 0:
                    raise
                continue
            if not (environment and done.store_missing):
                return prepared.reader, environment, done
            # Someone has removed the volume since it was published.
            prepared.installer.withdraw(environment)
            self._prepared = None
        raise SandboxUnavailableError(
            "The installed dependencies keep vanishing. Is something pruning volumes?"
        )

    @contextmanager
    def _session(
        self, prepared: _Prepared, store: str, snapshot: "Snapshot", watch: Watch, warm: bool, *, new: bool
    ) -> Iterator[Session]:
        def fits(session: Session) -> bool:
            return session.usable and session.store == store and session.mirror.can_become(snapshot)

        session = self._pool.take_warm(fits, watch) if warm and not new else None
        if session is None and not new and (session := self._pool.take(store, fits, watch)) and warm:
            # That one was meant for evidence.
            self._fill(prepared, store, self._base, self._pool.spares(store) + 1)
        session = session or Session(
            prepared.reader.executor, self._recipe, self._base, store, watch, waits=warm
        )
        try:
            yield session
        except BaseException:
            session.close()
            raise
        # A service keeps what the tests put in it.
        if warm and session.usable and not self._recipe.services:
            self._pool.keep_warm(session)
        else:
            self._pool.discard(session)

    def _fill(self, prepared: _Prepared, store: str, snapshot: "Snapshot", count: int) -> None:
        self._anticipated = None
        start = partial(
            Session, prepared.reader.executor, self._recipe, self._base, store, waits=True, ahead=True
        )
        self._pool.fill(store, start, snapshot, count)

    def _prepare(self, watch: Watch) -> _Prepared:
        if not self._preparing.acquire(blocking=False):
            with watch.waiting():
                while not self._preparing.acquire(timeout=POLL_SECONDS):
                    watch.raise_if_stopped()
        try:
            if (prepared := self._prepared) is None:
                image = self._driver.ensure_image(watch, self._recipe.image)
                executor = Executor(
                    self._driver, self._redactor, image, self._run, self._slots, self._repository
                )
                installer = Installer(self._settings, executor, self._recipe, self._base, self._repository)
                reader = Reader(self._recipe, executor, self._base.tree)
                prepared = self._prepared = _Prepared(installer, reader, installer.ensure(watch))
                if anticipated := self._anticipated:
                    self.anticipate(*anticipated)
            return prepared
        finally:
            self._preparing.release()


def _store(environment: Environment | None) -> str:
    return environment.store if environment else ""
