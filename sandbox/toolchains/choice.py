"""Which toolchain a repository gets, where several could serve."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import Recipe, Toolchain
from sandbox.toolchains.calls import names_program
from sandbox.toolchains.make import calls_python, makefile_run_by

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot


@dataclass(frozen=True)
class _Signs:
    sources: tuple[str, ...]
    manifests: tuple[str, ...] = ()
    programs: str = ""
    # Found in the path of a file with tests.
    tests: str = ""


_SIGNS = {
    "python": _Signs(
        (".py",),
        ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"),
        r"python[\d.]*|pip3?|pytest|py\.test|tox|nox|coverage|uv|poetry",
        r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$",
    ),
    "node": _Signs(
        (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"),
        ("package.json",),
        "node|npm|npx|pnpm|yarn|jest|vitest",
        r"(\.(test|spec)|(^|/)(test|__tests__)/[^/]*|(^|/)test)\.[cm]?[jt]sx?$",
    ),
    "go": _Signs(
        (".go",),
        ("go.mod", "go.work"),
        "go(?= +(?:test|vet|run|build|mod|generate))|gotestsum",
        r"_test\.go$",
    ),
    "rust": _Signs((".rs",), ("Cargo.toml",), "cargo", r"(^|/)tests(/[^/]*)?\.rs$"),
    "make": _Signs((".c", ".cc", ".cpp", ".h")),
}
_REQUIREMENTS = re.compile(r"([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in)")
_OTHER_PEOPLES = ("node_modules/", "vendor/", "third_party/")


def choose_recipe(
    toolchains: Mapping[str, Toolchain],
    base: "Snapshot",
    project: ProjectSettings,
    version_tag: tuple[str, int] | None,
) -> Recipe | None:
    own = [path for path in base.files if not any(name in path for name in _OTHER_PEOPLES)]
    by_size = sorted(_SIGNS, key=lambda name: -sum(path.endswith(_SIGNS[name].sources) for path in own))
    manifested = {name for name in by_size if base.files.keys() & _SIGNS[name].manifests}
    python = [path for path in own if path.endswith(".py")]
    tested = sum("test" in path for path in python)
    # Beside nothing but test scripts, requirements serve another language's project.
    if tested < len(python) and any(map(_REQUIREMENTS.fullmatch, own)):
        manifested.add("python")
    declared = [name for name in by_size if name in manifested]
    # A Python package may hold much JavaScript or Rust, and still be tested from Python.
    first = ["python"] if "python" in declared and tested else []
    if project.test_command:
        named = _named_in(project.test_command, by_size) + _named_in(project.install_command, by_size)
        wrapped = _named_in(makefile_run_by(project.test_command, base), [*first, *declared])
        order = [*named, *wrapped, *first, *declared, "python", "shell"]
    else:
        # A Makefile beside a language's own manifest only wraps that language's runner.
        order = [*first, *declared, *by_size]
    recipes = (toolchains[name].detect(base, project, version_tag) for name in dict.fromkeys(order))
    recipe = next(filter(None, recipes), None)
    if recipe and recipe.toolchain == "make" and calls_python(makefile_run_by(recipe.test_command, base)):
        as_configured = project.model_copy(update={"test_command": recipe.test_command})
        recipe = toolchains["python"].detect(base, as_configured, version_tag) or recipe
    return recipe and _with_note_on_other_tests(recipe, base, own)


def _named_in(text: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if _SIGNS[name].programs and names_program(text, _SIGNS[name].programs)]


def _with_note_on_other_tests(recipe: Recipe, base: "Snapshot", own: Sequence[str]) -> Recipe:
    command = f"{recipe.test_command}\n{recipe.details.get('script', '')}"
    run = {recipe.toolchain, *_named_in(f"{command}\n{makefile_run_by(command, base)}", list(_SIGNS))}
    examples = [
        f"{name.capitalize()} tests, such as {path}"
        for name, signs in _SIGNS.items()
        if signs.tests and name not in run
        if (path := min(filter(re.compile(signs.tests).search, own), default=""))
    ]
    if not examples:
        return recipe
    note = (
        f"The test command does not seem to run the {', or the '.join(examples)}. "
        "To run them, add a sub-project in the repository's settings."
    )
    return recipe.model_copy(update={"details": recipe.details | {"note": note}})
