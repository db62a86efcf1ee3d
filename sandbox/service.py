"""The sandbox as a worker holds it: one object for the life of the process."""

import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING
from weakref import WeakSet

from policy import Redactor
from sandbox.diagnosis import Diagnosis, Finding
from sandbox.drivers import open_driver
from sandbox.drivers.base import Driver
from sandbox.probe import probe
from sandbox.project import ProjectSandbox
from sandbox.settings import SandboxSettings
from sandbox.slots import Slots
from sandbox.toolchains import Recipe
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class Sandbox:
    """Safe to share between threads. Making one touches neither Docker nor the disk."""

    def __init__(
        self, settings: SandboxSettings, redactor: Redactor, *, slots: Callable[[], int] | None = None
    ) -> None:
        """`slots` gives the most containers that projects may have at once."""
        self.slots = Slots(slots)
        self._settings = settings
        self._redactor = redactor
        self._lock = threading.Lock()
        self._opened: Driver | None = None
        self._projects: WeakSet[ProjectSandbox] = WeakSet()
        self._diagnosis = Diagnosis(settings, redactor)

    def diagnose(self) -> list[Finding]:
        """Fetches nothing, reports faults instead of raising them, and tries each image only once."""
        return self._diagnosis.findings(self._driver())

    def probe(self) -> list[Finding]:
        """Looks from inside a container, and says of each limit whether it is in force. Fetches nothing."""
        return probe(self._settings, self._driver(), self._redactor)

    def ensure_image(self, watch: Watch) -> str:
        """Pulls or builds the image if Docker lacks it, and returns its name."""
        return self._driver().ensure_image(watch).name

    def project(self, recipe: Recipe, base: "Snapshot", *, repository: str, run: str) -> ProjectSandbox:
        """Only `base`'s code ever has a network, so it must hold nothing that an agent wrote."""
        project = ProjectSandbox(
            self._settings,
            self._driver(),
            self._redactor,
            recipe,
            base,
            repository=repository,
            run=run,
            slots=self.slots,
        )
        with self._lock:
            self._projects.add(project)
        return project

    def remove_leftovers(self, run: str) -> None:
        """Removes the containers and unfinished installs that a dead worker left for this run."""
        self._driver().remove_leftovers(run)

    def reap(self, live_workers: Collection[str]) -> None:
        """Removes the containers, networks and unfinished installs of this installation's dead workers."""
        if housekeeping := self._driver().surroundings.housekeeping:
            housekeeping.reap(live_workers)

    def collect(self) -> None:
        """Removes the least recently used environments until the rest fit the cache, but none in use."""
        if housekeeping := self._driver().surroundings.housekeeping:
            housekeeping.collect()

    def runs_with_environments(self) -> set[str]:
        """The runs that `forget_run` has something to remove for."""
        housekeeping = self._driver().surroundings.housekeeping
        return housekeeping.runs_with_environments() if housekeeping else set()

    def forget_run(self, run: str) -> None:
        """Removes the environments that serve this run alone."""
        if housekeeping := self._driver().surroundings.housekeeping:
            housekeeping.forget_run(run)

    def close(self) -> None:
        """Removes the containers that this object started. Calls that wait for them raise StoppedError."""
        if self._opened:
            # Jobs first, or one could fail for want of its database and seem to have a result.
            self._opened.close()
            with self._lock:
                projects = list(self._projects)
            for project in projects:
                project.close()
            self._opened.surroundings.close()

    def _driver(self) -> Driver:
        with self._lock:
            if self._opened is None:
                self._opened = open_driver(self._settings)
            return self._opened
