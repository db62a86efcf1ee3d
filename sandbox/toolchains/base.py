"""A recipe, and what a toolchain does with one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict

from sandbox.scripts import Plan
from sandbox.settings import ImageNeed, Limits, ProjectSettings, Service

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class PythonSetup(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Whether the root is built as a package. With "try", a failure on the base only earns a note.
    build: Literal["yes", "try", "no"] = "no"
    manager: Literal["pip", "uv", "poetry"] = "pip"
    # The tracked lock file, from the project's folder.
    lock: str = ""
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    requirement_files: tuple[str, ...] = ()
    # The project's own dependencies, for when it is not built.
    dependencies: tuple[str, ...] = ()
    pytest: bool = True
    # Where unittest can find all the tests, should pytest not be had.
    unittest_start: str = ""
    # uv or poetry, where a configured command calls them.
    tools: tuple[str, ...] = ()


class Recipe(BaseModel):
    """How to install and test. It is fixed on the base, so that a change cannot choose its own checks."""

    model_config = ConfigDict(frozen=True)

    toolchain: Literal["python", "node", "go", "rust", "make", "shell"]
    test_command: str
    # A detected one is a summary for people. Only a configured one is run as it stands.
    install_command: str = ""
    install_configured: bool = False
    report: Literal["pytest", "junit", "tap", "jest", "go", "cargo", "exit_code"] = "exit_code"
    limits: Limits = Limits()
    # Files that the install reads, beyond those that are manifests by their name.
    manifests: tuple[str, ...] = ()
    # For a build that would ask git, which the sandbox has no history for.
    version: str = ""
    python: PythonSetup = PythonSetup()
    # What another toolchain has found out, such as its package manager.
    details: dict[str, str] = {}
    image: ImageNeed = ImageNeed()
    # As the admin set them.
    folder: str = ""
    build_command: str = ""
    lint_command: str = ""
    environment: dict[str, str] = {}
    services: tuple[Service, ...] = ()

    @property
    def per_test(self) -> bool:
        return self.report != "exit_code"

    @property
    def takes_selectors(self) -> bool:
        return self.report not in ("exit_code", "junit", "tap")


class Toolchain(Protocol):
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None: ...

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan | None:
        """Fills `$FORGEAI_ENV`. None when there is nothing to install."""

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        """Ends with the step named TEST, after one named BUILD if there is something to build."""

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class ChangePlans:
    """Two jobs that fill a new, empty `$FORGEAI_ENV` for a change's own dependencies.

    Both get the base's tree, never the change's, and the base's environment read-only in `$FORGEAI_PARENT`.
    All that they know of the change is in their `files`, so equal plans share one environment within a run.
    """

    # Has the network. Give it only what was parsed and checked, and let it run nothing that it downloads.
    download: Plan
    # Has none. It writes lines of `before NAME VERSION` and `after NAME VERSION` to `$FORGEAI_KIT/report`.
    # What it leaves in the project's folder and in HOME is kept, as after the base's install.
    install: Plan
    # Tracked lock files, from the project's folder, that `download` rewrites in place. They come back as
    # edits, and `install` finds them as `download` left them.
    locks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@runtime_checkable
class InstallsChanges(Protocol):
    """A toolchain without this tests every tree with the base's dependencies, and the result says so."""

    def change_plans(self, recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> ChangePlans | None:
        """Asked when a manifest differs. Both snapshots are whole: use `within(recipe.folder)`.

        None when the dependencies are the same. Raises InstallError for what cannot be installed safely, and
        NotInstalledError where the tests should go on with the base's dependencies and a note.
        """


class NotInstalledError(Exception):
    """The toolchain cannot tell what a change needs. The message, if any, is a sentence that says why."""
