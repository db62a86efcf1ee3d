"""Toolchains know how a kind of project is recognised, installed, built and tested."""

from typing import TYPE_CHECKING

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


def detect_recipe(
    base: "Snapshot", project: ProjectSettings, *, version_tag: tuple[str, int] | None = None
) -> Recipe | None:
    """None when no test command is configured and none is detected.

    `version_tag` is the base's nearest tag and the number of commits since.
    """
    recipes = (toolchain.detect(base, project, version_tag) for toolchain in _TOOLCHAINS.values())
    return next(filter(None, recipes), None)


def toolchain_for(recipe: Recipe) -> Toolchain:
    return _TOOLCHAINS[recipe.toolchain]
