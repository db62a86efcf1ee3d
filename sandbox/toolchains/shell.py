"""Any project whose admin gives its commands."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sandbox.scripts import TEST, Plan, Step
from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


class ShellToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        if not project.test_command:
            return None
        return Recipe(
            toolchain="shell",
            test_command=project.test_command,
            install_command=project.install_command,
            install_configured=bool(project.install_command),
            limits=project.limits,
            manifests=files_named_in(project.install_command, base),
        )

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan | None:
        return Plan((Step("install", recipe.install_command),)) if recipe.install_configured else None

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        return Plan((Step(TEST, recipe.test_command),))

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        return recipe.test_command


def files_named_in(command: str, base: "Snapshot") -> tuple[str, ...]:
    words = {word.removeprefix("./") for word in re.findall(r"[^\s;&|<>()'\"=]+", command)}
    if "make" in words:
        words |= {"Makefile", "GNUmakefile", "makefile"}
    return tuple(sorted(word for word in words if word in base.files))
