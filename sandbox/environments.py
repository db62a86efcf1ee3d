"""A base's installed dependencies: installed once, then found again by what they depend on."""

import hashlib
import json
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING

from sandbox import trust
from sandbox.drivers.base import Published
from sandbox.errors import InstallError
from sandbox.execution import Execution, Executor, describe_limit
from sandbox.locks import exclusive
from sandbox.results import DependencyUpdate
from sandbox.scripts import Plan, Step
from sandbox.settings import SandboxSettings
from sandbox.toolchains import Recipe, toolchain_for
from sandbox.toolchains.paths import manifests_of
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MOST_NOTES = 10


@dataclass(frozen=True)
class Environment:
    key: str
    store: str
    notes: tuple[str, ...]
    # Files that the install made from the base's own code. They tie the environment to that one tree.
    generated: tuple[str, ...]


@dataclass(frozen=True)
class Installer:
    settings: SandboxSettings
    executor: Executor
    recipe: Recipe
    base: "Snapshot"
    repository: str

    def ensure(self, watch: Watch) -> Environment | None:
        """None when the recipe has nothing to install."""
        plan = toolchain_for(self.recipe).install_plan(self.recipe, network=self.settings.install_network)
        if plan is None:
            return None
        plan = replace(
            plan, files={**plan.files, "keep.sh": files("sandbox").joinpath("keep.sh").read_bytes()}
        )
        key = self._key(plan)
        if found := self._find(key):
            return found
        waiting = "Waiting for another run to install the same dependencies."
        with exclusive(self.settings.data_dir, key, watch, waiting=waiting):
            return self._find(key) or self._install(plan, key, watch)

    def for_tree(self, snapshot: "Snapshot", watch: Watch) -> Environment | None:
        environment = self.ensure(watch)
        before, after = (manifests_of(tree, self.recipe.manifests) for tree in (self.base, snapshot))
        if environment and (changed := sorted({path for path, _ in before.items() ^ after.items()})):
            note = (
                f"This tree changes {', '.join(changed)}, but was tested with the base's dependencies: "
                "any that it adds or upgrades were not installed."
            )
            return replace(environment, notes=(*environment.notes, note))
        return environment

    def update(self, snapshot: "Snapshot", watch: Watch) -> DependencyUpdate:
        return DependencyUpdate()

    def _key(self, plan: Plan) -> str:
        return _digest(
            self.settings.installation,
            self.repository,
            self.executor.image.id,
            self.settings.install_network,
            # The project is built again for each test run, so a new version alone needs no new install.
            self.recipe.model_dump(mode="json", exclude={"version", "test_command"}),
            manifests_of(self.base, self.recipe.manifests),
            [step.command for step in plan.steps],
            {name: hashlib.sha256(content).hexdigest() for name, content in plan.files.items()},
        )

    def _tree_key(self, key: str) -> str:
        return _digest(key, self.base.tree, sorted(self.base.withheld), self.recipe.version)

    def _find(self, key: str) -> Environment | None:
        for candidate in (key, self._tree_key(key)):
            if entry := self.executor.driver.stores.find(candidate):
                return _environment(candidate, entry)
        return None

    def _install(self, plan: Plan, key: str, watch: Watch) -> Environment:
        watch.on_progress("Installing the base's dependencies.")
        stores = self.executor.driver.stores
        plan = self._completed(plan)
        # Each attempt has a store of its own, which nobody finds until it is published.
        store = stores.create(run=self.executor.run)
        try:
            done = self.executor.execute(
                plan,
                self.base,
                self.recipe.limits.for_install(),
                watch,
                store=store,
                store_writable=True,
                network="bridge" if self.settings.install_network else "",
            )
            if done.exit_code != 0:
                raise InstallError(self._explain(done), done.output)
        except BaseException:
            stores.remove(store)
            raise
        details = {name: done.facts.get(name, [])[:_MOST_NOTES] for name in ("note", "generated")}
        key = self._tree_key(key) if details["generated"] else key
        winner = stores.publish(key, Published(store, json.dumps(details)))
        if winner.store != store:
            stores.remove(store)
        return _environment(key, winner)

    def _completed(self, plan: Plan) -> Plan:
        """Adds what every toolchain's install needs."""
        tracked = b"".join(path.encode(errors="surrogateescape") + b"\0" for path in self.base.files)
        kit = {**plan.files, "tracked": tracked}
        # Downloads can be far larger than the memory that /tmp lives in.
        variables = {**plan.variables, "TMPDIR": "$FORGEAI_ENV/tmp"}
        if self.settings.install_network and (bundle := trust.certificates(self.settings.ca_bundle)):
            kit["ca.crt"] = bundle
            variables |= dict.fromkeys(trust.BUNDLE_VARIABLES, "$FORGEAI_KIT/ca.crt")
        steps = (Step("start", 'mkdir "$TMPDIR"'), *plan.steps, Step("keep", 'sh "$FORGEAI_KIT/keep.sh"'))
        return Plan(steps, kit, variables)

    def _explain(self, done: Execution) -> str:
        if limit := describe_limit(done.ending, self.recipe.limits.for_install()):
            return f"Installing the dependencies reached {limit}. Raise the repository's limits."
        if problems := done.facts.get("problem"):
            return problems[-1]
        offline = "" if self.settings.install_network else " with FORGEAI_SANDBOX_INSTALL_NETWORK off"
        return (
            f"Installing the dependencies failed{offline} (exit code {done.exit_code}). Read its output, "
            "then set the repository's install command, or set FORGEAI_SANDBOX_IMAGE to an image that has "
            "what is missing."
        )


def _environment(key: str, entry: Published) -> Environment:
    details = json.loads(entry.details)
    return Environment(key, entry.store, tuple(details["note"]), tuple(details["generated"]))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:40]
