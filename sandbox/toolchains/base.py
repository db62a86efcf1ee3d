"""A recipe, and what a toolchain does with one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from pydantic import BaseModel, ConfigDict

from sandbox.scripts import Plan
from sandbox.settings import ImageNeed, Limits, ProjectSettings, Service

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class PythonSetup(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Whether the root is built as a package. With "try", a failure on the base only earns a note.
    build: Literal["yes", "try", "no"] = "no"
    extras: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    requirement_files: tuple[str, ...] = ()
    # The project's own dependencies, for when it is not built.
    dependencies: tuple[str, ...] = ()
    pytest: bool = True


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


class Toolchain(Protocol):
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None: ...

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan | None:
        """Fills `$FORGEAI_ENV`. None when there is nothing to install."""

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        """Ends with the step named TEST, after one named BUILD if there is something to build."""

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str: ...
