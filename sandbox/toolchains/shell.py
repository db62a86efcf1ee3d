"""Any project whose admin gives its commands."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sandbox.scripts import TEST, Plan, Step
from sandbox.settings import ANY_IMAGE, ImageNeed, ProjectSettings
from sandbox.toolchains.base import Recipe

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class ShellToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        return recipe_for("shell", base, project, test=project.test_command) if project.test_command else None

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan | None:
        return Plan((Step("install", recipe.install_command),)) if recipe.install_configured else None

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        return Plan((Step(TEST, recipe.test_command),))

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        return recipe.test_command


def recipe_for(
    toolchain: str,
    base: "Snapshot",
    project: ProjectSettings,
    *,
    test: str,
    install: str = "",
    report: str = "exit_code",
    image: ImageNeed = ANY_IMAGE,
) -> Recipe:
    """`install` is what was detected, which the admin's command replaces."""
    return Recipe.model_validate(
        {
            "toolchain": toolchain,
            "test_command": test,
            "install_command": project.install_command or install,
            "install_configured": bool(project.install_command),
            "report": report,
            "limits": project.limits,
            "manifests": files_named_in(project.install_command, base),
            "image": image,
        }
    )


def files_named_in(command: str, base: "Snapshot") -> tuple[str, ...]:
    words = {word.removeprefix("./") for word in re.findall(r"[^\s;&|<>()'\"=]+", command)}
    if "make" in words:
        words |= {"Makefile", "GNUmakefile", "makefile"}
    return tuple(sorted(word for word in words if word in base.files))
