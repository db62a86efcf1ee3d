"""The jobs that fill a store. Each runs on the base's tree, and only the fence leads out of one."""

import hashlib
import shlex
from contextlib import nullcontext
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING

from sandbox.drivers.surroundings import Access
from sandbox.errors import InstallError
from sandbox.execution import Execution, Executor, describe_limit
from sandbox.output import clean
from sandbox.results import Ending
from sandbox.scripts import Plan, Step
from sandbox.settings import SandboxSettings
from sandbox.toolchains.base import ChangePlans, Recipe
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MOST_NOTES = 10
_LOCKS = '"$FORGEAI_ENV/locks.tar"'
_FOR_THE_BASE = (
    "Read its output, then set the repository's install command, or its image to one that has "
    "what is missing."
)
_FOR_A_CHANGE = "Read its output, and correct the dependencies that the change asks for."


@dataclass(frozen=True)
class Done:
    notes: tuple[str, ...]
    generated: tuple[str, ...]
    report: bytes


@dataclass(frozen=True)
class InstallJobs:
    settings: SandboxSettings
    executor: Executor
    recipe: Recipe
    base: "Snapshot"

    def install(self, plan: Plan, store: str, watch: Watch) -> Done:
        return self._run(self._keeping(plan), store, "", watch, network=self.settings.install_network)

    def download(self, plans: ChangePlans, store: str, parent: str, watch: Watch) -> Done:
        """Its report is a tar of the lock files."""
        steps = plans.download.steps
        if plans.locks:
            pack = f'tar -cPf {_LOCKS} -- {shlex.join(plans.locks)} && cp {_LOCKS} "$FORGEAI_KIT/report"'
            steps = (*steps, Step("locks", pack))
        done = self._run(replace(plans.download, steps=steps), store, parent, watch, network=True)
        return done if plans.locks else replace(done, report=b"")

    def install_offline(self, plans: ChangePlans, store: str, parent: str, watch: Watch) -> Done:
        locks = (Step("locks", f"tar -xPf {_LOCKS}"),) if plans.locks else ()
        plan = replace(plans.install, steps=(*locks, *plans.install.steps))
        return self._run(self._keeping(plan), store, parent, watch, network=False)

    def read_locks(self, store: str, digest: str, watch: Watch) -> bytes:
        plan = Plan((Step("read", f'cp {_LOCKS} "$FORGEAI_KIT/report"'),))
        with self.executor.slot(watch):
            done = self.executor.execute(plan, None, self.recipe.limits.for_install(), watch, store=store)
        if done.report is None or hashlib.sha256(done.report).hexdigest() != digest:
            raise InstallError(
                "The change's lock files were lost or altered after they were made. Run it again."
            )
        return done.report

    def _keeping(self, plan: Plan) -> Plan:
        tracked = b"".join(path.encode(errors="surrogateescape") + b"\0" for path in self.base.files)
        kit = {"keep.sh": files("sandbox").joinpath("keep.sh").read_bytes(), "tracked": tracked}
        return replace(
            plan, steps=(*plan.steps, Step("keep", 'sh "$FORGEAI_KIT/keep.sh"')), files={**plan.files, **kit}
        )

    def _run(self, plan: Plan, store: str, parent: str, watch: Watch, *, network: bool) -> Done:
        limits, surroundings = self.recipe.limits.for_install(), self.executor.driver.surroundings
        fence = surroundings.fence(run=self.executor.run, limits=limits, watch=watch) if network else None
        with self.executor.slot(watch), fence or nullcontext(Access()) as access:
            done = self.executor.execute(
                self._placed(plan, access),
                self.base,
                limits,
                watch,
                store=store,
                store_writable=True,
                network=access.network,
                parent_store=parent,
            )
        refusals = self._refusals(access)
        for sentence in refusals:
            watch.on_progress(sentence)
        if done.exit_code != 0 or done.report is None or describe_limit(done.ending, limits):
            access.raise_if_hosts_were_away(done.output)
            raise InstallError(" ".join([self._explain(done, change=bool(parent)), *refusals]), done.output)
        notes, generated = (done.facts.get(name, [])[:_MOST_NOTES] for name in ("note", "generated"))
        return Done((*notes, *refusals), tuple(generated), done.report)

    def _placed(self, plan: Plan, access: Access) -> Plan:
        # Downloads can be far larger than the memory that /tmp lives in.
        variables = {**plan.variables, "TMPDIR": "$FORGEAI_ENV/tmp"}
        values = {**self.recipe.environment, **plan.values}
        return Plan(
            (Step("start", 'mkdir -p "$TMPDIR"'), *plan.steps),
            {**plan.files, **access.files},
            {**variables, **access.variables},
            {name: value for name, value in values.items() if name not in access.variables},
            self.recipe.folder,
        )

    def _refusals(self, access: Access) -> tuple[str, ...]:
        if not (hosts := list(dict.fromkeys(access.refused))):
            return ()
        named = clean(", ".join(hosts[:_MOST_NOTES]), self.executor.redactor, 600)
        more = f" and {len(hosts) - _MOST_NOTES} more" if len(hosts) > _MOST_NOTES else ""
        return (f"The install was refused access to {named}{more}. An admin can add hosts to the allowlist.",)

    def _explain(self, done: Execution, *, change: bool) -> str:
        what = "Installing the change's dependencies" if change else "Installing the dependencies"
        if done.ending is Ending.DISK_LIMIT and done.exit_code is None:
            size = self.recipe.limits.install_disk_mb
            return f"{what} reached the disk limit of {size} MB. Raise the repository's install_disk_mb."
        if limit := describe_limit(done.ending, self.recipe.limits.for_install()):
            return f"{what} reached {limit}. Raise the repository's limits."
        if problems := done.facts.get("problem"):
            return problems[-1]
        if done.report is None:
            return f"{what} left a report or lock files that are too large to read."
        offline = "" if self.settings.install_network else " with FORGEAI_SANDBOX_INSTALL_NETWORK off"
        remedy = _FOR_A_CHANGE if change else _FOR_THE_BASE
        return f"{what} failed{offline} (exit code {done.exit_code}). {remedy}"
