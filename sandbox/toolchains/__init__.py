"""Toolchains know how a kind of project is recognised, installed, built and tested."""

import posixpath
from typing import TYPE_CHECKING

from policy import UserError
from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe, Toolchain
from sandbox.toolchains.paths import is_test_config_path, is_test_path
from sandbox.toolchains.python import PythonToolchain
from sandbox.toolchains.shell import ShellToolchain

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

__all__ = ["Recipe", "detect_recipe", "is_test_config_path", "is_test_path", "toolchain_for"]

# Asked in this order. The last takes any configured test command.
_TOOLCHAINS: dict[str, Toolchain] = {"python": PythonToolchain(), "shell": ShellToolchain()}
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
    recipes = (toolchain.detect(within, project, version_tag) for toolchain in _TOOLCHAINS.values())
    if (recipe := next(filter(None, recipes), None)) is None:
        return None
    as_set = {name: getattr(project, name) for name in _AS_SET}
    manifests = tuple(posixpath.normpath(posixpath.join(project.folder, path)) for path in recipe.manifests)
    image = recipe.image.model_copy(update={"name": project.image})
    return recipe.model_copy(update={**as_set, "manifests": manifests, "image": image})


def toolchain_for(recipe: Recipe) -> Toolchain:
    return _TOOLCHAINS[recipe.toolchain]
