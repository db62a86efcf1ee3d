"""Projects whose Makefile has a `test` or `check` target."""

import re
from typing import TYPE_CHECKING

from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe
from sandbox.toolchains.kit import text_of
from sandbox.toolchains.shell import ShellToolchain, recipe_for

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

# In the order in which make looks for them.
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^([\w./-][\w./ \t-]{0,500})::?(?![:=])", re.MULTILINE)


class MakeToolchain(ShellToolchain):
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        makefile = next((name for name in _MAKEFILES if name in base.files), "")
        text = text_of(base, makefile)
        targets = {target for rule in _RULE.findall(text) for target in rule.split()}
        target = next((name for name in ("test", "check") if name in targets), "")
        if project.test_command or not target:
            return None
        # Otherwise a folder named like the target makes it "up to date", and nothing runs.
        shadowed = any(f"{path}/".startswith(f"{target}/") for path in base.files)
        phony = any(
            target in line.split() for line in text.replace("\\\n", " ").split("\n") if ".PHONY" in line
        )
        force = " --always-make" if shadowed and not phony else ""
        return recipe_for("make", base, project, test=f"make{force} {target}")
