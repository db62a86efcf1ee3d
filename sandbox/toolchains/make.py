"""Projects whose Makefile has a `test` or `check` target."""

import re
from typing import TYPE_CHECKING

from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe
from sandbox.toolchains.calls import names_program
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
        text = _makefile(base)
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
        command = f"make{force} {target}"
        if _may_only_compile(target, text, base):
            command += f" && if [ -f {target} ] && [ -x {target} ]; then ./{target}; fi"
        return recipe_for("make", base, project, test=command)


def makefile_run_by(command: str, base: "Snapshot") -> str:
    """Its text without comments. Empty if the command does not call make."""
    return re.sub(r"#.*", "", _makefile(base)) if names_program(command, "make") else ""


def calls_python(makefile: str) -> bool:
    return bool(re.search(r"(?<![\w/.])(python[\d.]*|pytest)(?![\w/.-])", makefile))


def _makefile(base: "Snapshot") -> str:
    return text_of(base, next((name for name in _MAKEFILES if name in base.files), ""))


def _may_only_compile(target: str, makefile: str, base: "Snapshot") -> bool:
    """Whether the target's rules could make a program of its name, and do not run it."""
    lines, inside = [], False
    for line in re.sub(r"#.*", "", makefile).replace("\\\n", " ").split("\n"):
        if rule := _RULE.match(line):
            inside = target in rule[1].split()
        if inside and (rule or line.startswith("\t")):
            lines.append(line)
    rest, outputs = re.subn(r"\s-o\s*\S+", " ", "\n".join(lines))
    # Make's built-in rules need no recipe.
    built_in = f"{target}.o" in rest or any(f"{target}.{end}" in base.files for end in ("c", "cc", "cpp"))
    runs = re.search(rf"(?m)(?:^\t|[;&])[ \t@]*\./(?:{target}|\$@)(?![\w./-])", rest)
    return bool(outputs or built_in) and not runs
