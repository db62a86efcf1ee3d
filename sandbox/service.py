"""The sandbox as a worker holds it: one object for the life of the process."""

import threading
from typing import TYPE_CHECKING

from policy import Redactor
from sandbox.diagnosis import Finding, diagnose
from sandbox.drivers import open_driver
from sandbox.drivers.base import Driver
from sandbox.project import ProjectSandbox
from sandbox.settings import SandboxSettings
from sandbox.toolchains import Recipe
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class Sandbox:
    """Safe to share between threads. Making one touches neither Docker nor the disk."""

    def __init__(self, settings: SandboxSettings, redactor: Redactor) -> None:
        self._settings = settings
        self._redactor = redactor
        self._lock = threading.Lock()
        self._opened: Driver | None = None

    def diagnose(self) -> list[Finding]:
        """Fetches nothing, and reports faults instead of raising them."""
        return diagnose(self._settings, self._driver(), self._redactor)

    def ensure_image(self, watch: Watch) -> str:
        """Pulls or builds the image if Docker lacks it, and returns its name."""
        return self._driver().ensure_image(watch).name

    def project(self, recipe: Recipe, base: "Snapshot", *, repository: str, run: str) -> ProjectSandbox:
        """Only `base`'s code ever has a network, so it must hold nothing that an agent wrote."""
        return ProjectSandbox(
            self._settings, self._driver(), self._redactor, recipe, base, repository=repository, run=run
        )

    def remove_leftovers(self, run: str) -> None:
        """Removes the containers and unfinished installs that a dead worker left for this run."""
        self._driver().remove_leftovers(run)

    def close(self) -> None:
        """Removes the containers that this object started. Calls that wait for them raise StoppedError."""
        if self._opened:
            self._opened.close()

    def _driver(self) -> Driver:
        with self._lock:
            if self._opened is None:
                self._opened = open_driver(self._settings)
            return self._opened
