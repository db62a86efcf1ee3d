"""Toolchains know how a kind of project is recognised, installed, built and tested."""

import posixpath
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from policy import UserError
from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe, Toolchain
from sandbox.toolchains.choice import choose_recipe
from sandbox.toolchains.go import GoToolchain
from sandbox.toolchains.make import MakeToolchain
from sandbox.toolchains.node import NodeToolchain
from sandbox.toolchains.paths import is_test_config_path, is_test_path
from sandbox.toolchains.python import PythonToolchain
from sandbox.toolchains.rust import RustToolchain
from sandbox.toolchains.shell import ShellToolchain

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

__all__ = ["Recipe", "detect_recipe", "is_test_config_path", "is_test_path", "toolchain_for"]

_TOOLCHAINS: dict[str, Toolchain] = {
    "python": PythonToolchain(),
    "node": NodeToolchain(),
    "go": GoToolchain(),
    "rust": RustToolchain(),
    "make": MakeToolchain(),
    "shell": ShellToolchain(),
}
# A project in a folder can be a member of a workspace above it, whose files then say what is installed.
_OF_A_WORKSPACE = {"go": ("go.work",), "rust": ("Cargo.toml", "Cargo.lock")}
_AS_SET = ("folder", "build_command", "lint_command", "environment", "services")


def detect_recipe(
    base: "Snapshot", project: ProjectSettings, *, version_tag: tuple[str, int] | None = None
) -> Recipe | None:
    """None when no test command is configured and none is detected.

    `version_tag` is the base's nearest tag and the number of commits since.
    """
    within = base.within(project.folder)
    if project.folder and not within.files:
        raise UserError(f"The repository has no folder {project.folder}. Correct the project's settings.")
    if (recipe := choose_recipe(_TOOLCHAINS, within, project, version_tag)) is None:
        return None
    as_set = {name: getattr(project, name) for name in _AS_SET}
    manifests = tuple(posixpath.normpath(posixpath.join(project.folder, path)) for path in recipe.manifests)
    above = (
        folder / name
        for folder in PurePosixPath(project.folder).parents
        for name in _OF_A_WORKSPACE.get(recipe.toolchain, ())
    )
    manifests += tuple(path for path in map(str, above) if path in base.files)
    if not recipe.per_test and "FORGEAI_JUNIT" in recipe.details.get("script", recipe.test_command):
        # Then a run that leaves no report is not judged by its exit code alone.
        as_set["report"] = "junit"
    image = recipe.image.model_copy(update={"name": project.image})
    return recipe.model_copy(update={**as_set, "manifests": manifests, "image": image})


def toolchain_for(recipe: Recipe) -> Toolchain:
    return _TOOLCHAINS[recipe.toolchain]
