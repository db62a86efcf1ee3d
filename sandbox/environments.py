"""Installed dependencies: the base's, found again by what they depend on, and a change's own."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sandbox import dependencies
from sandbox.drivers.base import Published
from sandbox.execution import Executor
from sandbox.install_jobs import InstallJobs
from sandbox.locks import exclusive
from sandbox.results import DependencyChange, DependencyUpdate
from sandbox.scripts import Plan
from sandbox.settings import SandboxSettings
from sandbox.toolchains import Recipe, toolchain_for
from sandbox.toolchains.base import ChangePlans, InstallsChanges, NotInstalledError
from sandbox.toolchains.paths import manifests_of
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_LISTS = (".txt", ".in", ".pip")
_WAITING = "Waiting for another run to install the same dependencies."


@dataclass(frozen=True)
class Environment:
    key: str
    store: str
    notes: tuple[str, ...]
    # Files that the install made from the base's own code. They tie the environment to that one tree.
    generated: tuple[str, ...]
    # For a change's own environment: how it differs from the base's, and the digest of its lock files.
    changes: tuple[DependencyChange, ...] = ()
    locks_digest: str = ""


class Installer:
    """Safe to share between threads."""

    def __init__(
        self, settings: SandboxSettings, executor: Executor, recipe: Recipe, base: "Snapshot", repository: str
    ) -> None:
        self._settings = settings
        self._executor = executor
        self._stores = executor.driver.stores
        self._recipe = recipe
        self._base = base
        self._repository = repository
        self._toolchain = toolchain_for(recipe)
        self._jobs = InstallJobs(settings, executor, recipe, base)
        self._base_manifests = self._manifests(base)
        # What has been found already, so that a test run asks neither git nor the driver again.
        self._own: Environment | None = None
        self._by_manifests: dict[str, Environment] = {}
        self._locks: dict[str, bytes] = {}

    def ensure(self, watch: Watch) -> Environment | None:
        """The base's. None when the recipe has nothing to install."""
        if self._own:
            return self._own
        plan = self._toolchain.install_plan(self._recipe, network=self._settings.install_network)
        if plan is None:
            return None
        key = self._key(plan)
        tree_key = _digest(key, self._base.tree, sorted(self._base.withheld), self._recipe.version)
        if not (found := self._find(key, tree_key)):
            with exclusive(self._settings.data_dir, key, watch, waiting=_WAITING):
                found = self._find(key, tree_key) or self._install(plan, key, tree_key, watch)
        self._own = found
        return found

    def for_tree(self, snapshot: "Snapshot", watch: Watch) -> Environment | None:
        """The base's, or for a tree whose dependencies differ, one that serves this run alone."""
        own = self.ensure(watch)
        if own is None or snapshot.tree == self._base.tree:
            return own
        if (manifests := self._manifests(snapshot)) == self._base_manifests:
            return own
        # The change's manifests may include lists that the base's never did.
        lists = {path: entry.blob for path, entry in snapshot.files.items() if path.endswith(_LISTS)}
        name = _digest(manifests, lists)
        if not (found := self._by_manifests.get(name)):
            changed = sorted({path for path, _ in manifests.items() ^ self._base_manifests.items()})
            found = self._by_manifests[name] = self._for_change(own, snapshot, changed, watch)
        return found

    def update(self, snapshot: "Snapshot", watch: Watch) -> DependencyUpdate:
        """Installs the tree's dependencies, and tells what that changed and what its lock files should be."""
        environment = self.for_tree(snapshot, watch)
        if environment is None:
            return DependencyUpdate()
        if not (digest := environment.locks_digest):
            return DependencyUpdate(changes=environment.changes)
        if digest not in self._locks:
            self._locks[digest] = self._jobs.read_locks(environment.store, digest, watch)
        edits = dependencies.lock_edits(self._locks[digest], self._recipe.folder, self._base, snapshot)
        return DependencyUpdate(edits, environment.changes)

    def withdraw(self, environment: Environment) -> None:
        """For one whose store has gone. It is installed again when it is next asked for."""
        self._stores.withdraw(environment.key, environment.store)
        self._own, self._by_manifests = None, {}

    def _manifests(self, snapshot: "Snapshot", *, for_key: bool = False) -> dict[str, str]:
        recipe = self._recipe
        # A configured command may install anything, in any language.
        language = "" if recipe.install_configured else recipe.toolchain
        # Python's detection names every file of the base's that it uses below the project's own folder.
        deep = not (for_key and language == "python")
        return manifests_of(snapshot, recipe.manifests, recipe.folder, language, deep=deep)

    def _key(self, plan: Plan) -> str:
        # The version is left out: the project is built again for each test run.
        unversioned = self._recipe.model_copy(update={"version": ""})
        return _digest(
            self._settings.installation,
            self._repository,
            self._executor.image.id,
            self._settings.install_network,
            self._recipe.folder,
            self._recipe.environment,
            self._manifests(self._base, for_key=True),
            _plan_digest(
                self._toolchain.install_plan(unversioned, network=self._settings.install_network) or plan
            ),
        )

    def _find(self, *keys: str) -> Environment | None:
        for key in keys:
            if entry := self._stores.find(key):
                return _environment(key, entry)
        return None

    def _install(self, plan: Plan, key: str, tree_key: str, watch: Watch) -> Environment:
        watch.on_progress("Installing the base's dependencies.")
        with self._new_store() as store:
            done = self._jobs.install(plan, store, watch)
        return self._publish(
            tree_key if done.generated else key, store, note=done.notes, generated=done.generated
        )

    def _for_change(
        self, own: Environment, snapshot: "Snapshot", changed: list[str], watch: Watch
    ) -> Environment:
        try:
            plans = self._change_plans(snapshot)
        except NotInstalledError as reason:
            note = (
                f"This tree changes {', '.join(changed)}, but was tested with the base's dependencies: "
                f"any that it adds or upgrades were not installed. {reason}"
            )
            return replace(own, notes=(*own.notes, note.strip()))
        if plans is None:
            return own
        run = self._executor.run
        key = _digest(own.key, run, _plan_digest(plans.download), _plan_digest(plans.install), plans.locks)
        with exclusive(self._settings.data_dir, key, watch, waiting=_WAITING):
            return self._find(key) or self._install_change(plans, key, own, watch)

    def _change_plans(self, snapshot: "Snapshot") -> ChangePlans | None:
        if not isinstance(self._toolchain, InstallsChanges):
            raise NotInstalledError
        plans = self._toolchain.change_plans(self._recipe, self._base, snapshot)
        if plans and not self._settings.install_network:
            raise NotInstalledError("FORGEAI_SANDBOX_INSTALL_NETWORK is off.")
        return plans

    def _install_change(self, plans: ChangePlans, key: str, own: Environment, watch: Watch) -> Environment:
        watch.on_progress("Installing the change's dependencies.")
        with self._new_store() as store:
            fetched = self._jobs.download(plans, store, own.store, watch)
            # Checked before anything is kept, so that a bad lock file is never found again.
            dependencies.lock_edits(fetched.report, self._recipe.folder, self._base, self._base)
            done = self._jobs.install_offline(plans, store, own.store, watch)
        digest = hashlib.sha256(fetched.report).hexdigest() if plans.locks else ""
        self._locks[digest] = fetched.report
        changes = dependencies.version_changes(done.report, self._executor.redactor)
        notes = (*own.notes, *plans.notes, *fetched.notes, *done.notes, *dependencies.describe(changes))
        return self._publish(
            key,
            store,
            run=self._executor.run,
            note=tuple(dict.fromkeys(notes)),
            generated=done.generated or own.generated,
            changes=[change.model_dump() for change in changes],
            locks=digest,
        )

    @contextmanager
    def _new_store(self) -> Iterator[str]:
        """Each attempt has a store of its own, which nobody finds until it is published."""
        store = self._stores.create(run=self._executor.run)
        try:
            yield store
        except BaseException:
            self._stores.remove(store)
            raise

    def _publish(self, key: str, store: str, run: str = "", **details: object) -> Environment:
        winner = self._stores.publish(key, Published(store, json.dumps(details), run))
        if winner.store != store:
            self._stores.remove(store)
        return _environment(key, winner)


def _environment(key: str, entry: Published) -> Environment:
    details = json.loads(entry.details)
    changes = tuple(DependencyChange(**change) for change in details.get("changes", ()))
    return Environment(
        key,
        entry.store,
        tuple(details["note"]),
        tuple(details["generated"]),
        changes,
        details.get("locks", ""),
    )


def _plan_digest(plan: Plan) -> str:
    files = {name: hashlib.sha256(content).hexdigest() for name, content in plan.files.items()}
    return _digest([step.command for step in plan.steps], files, dict(plan.variables), dict(plan.values))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:40]
