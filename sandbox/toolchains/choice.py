"""Which toolchain a repository gets, where several could serve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe, Toolchain
from sandbox.toolchains.calls import names_program

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


@dataclass(frozen=True)
class _Signs:
    sources: tuple[str, ...]
    manifests: tuple[str, ...] = ()
    programs: str = ""


_SIGNS = {
    "python": _Signs(
        (".py",),
        ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"),
        r"python[\d.]*|pip3?|pytest|py\.test|tox|nox|coverage|uv|poetry",
    ),
    "node": _Signs(
        (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"),
        ("package.json",),
        "node|npm|npx|pnpm|yarn|jest|vitest",
    ),
    "go": _Signs((".go",), ("go.mod", "go.work"), "go(?= +(?:test|vet|run|build|mod|generate))|gotestsum"),
    "rust": _Signs((".rs",), ("Cargo.toml",), "cargo"),
    "make": _Signs((".c", ".cc", ".cpp", ".h")),
}
_OTHER_PEOPLES = ("node_modules/", "vendor/", "third_party/")


def choose_recipe(
    toolchains: Mapping[str, Toolchain],
    base: "Snapshot",
    project: ProjectSettings,
    version_tag: tuple[str, int] | None,
) -> Recipe | None:
    own = [path for path in base.files if not any(name in path for name in _OTHER_PEOPLES)]
    by_size = sorted(_SIGNS, key=lambda name: -sum(path.endswith(_SIGNS[name].sources) for path in own))
    declared = [name for name in by_size if base.files.keys() & _SIGNS[name].manifests]
    if project.test_command:
        named = [
            name
            for command in (project.test_command, project.install_command)
            for name in by_size
            if _SIGNS[name].programs and names_program(command, _SIGNS[name].programs)
        ]
        order = [*named, *declared, "python", "shell"]
    else:
        # A Python package may hold much JavaScript or Rust, and still be tested from Python.
        tested = sum(path.endswith(".py") and "test" in path for path in own)
        first = ["python"] if "python" in declared and tested else []
        # A Makefile beside a language's own manifest only wraps that language's runner.
        order = [*first, *declared, *by_size]
    recipes = (toolchains[name].detect(base, project, version_tag) for name in dict.fromkeys(order))
    return next(filter(None, recipes), None)
