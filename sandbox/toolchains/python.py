"""Python projects, and pytest in particular."""

import json
import re
import shlex
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import PythonSetup, Recipe
from sandbox.toolchains.python_manifests import PythonManifests
from sandbox.toolchains.python_version import version_for
from sandbox.toolchains.shell import files_named_in

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_PYTEST = re.compile(
    r"(?P<variables>(?:\w+=[^\s'\"]* +)*)(?:pytest|py\.test|(?P<python>python[\d.]*) +-m +pytest)"
    r"(?P<arguments>(?: .*)?)"
)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""")
_PYTHON_TOOL = re.compile(r"(?<![\w/.-])(python[\d.]*|pip3?|pytest|tox|nox|coverage)(?![\w/.-])")
_OTHER_LANGUAGES = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "Gemfile", "composer.json")
_NEEDS_PYTHON = (
    "command -v python3 >/dev/null || { echo 'problem The sandbox image has no python3. Set "
    'FORGEAI_SANDBOX_IMAGE to one that has.\' >> "$FORGEAI_KIT/facts"; exit 1; }'
)


class PythonToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        manifests = PythonManifests(base)
        if not _is_python(base, manifests, project):
            return None
        command = project.test_command or "pytest"
        runs_pytest = _as_pytest(command) is not None
        if project.install_command:
            setup = PythonSetup(build="no" if manifests.build == "no" else "try", pytest=runs_pytest)
        else:
            setup = manifests.setup(pytest=runs_pytest or "pytest" in command or manifests.mentions_pytest)
        named = (*setup.requirement_files, *files_named_in(project.install_command, base))
        return Recipe(
            toolchain="python",
            test_command=command,
            install_command=project.install_command or _describe_install(setup),
            install_configured=bool(project.install_command),
            report="pytest" if runs_pytest else "exit_code",
            limits=project.limits,
            manifests=manifests.with_included(named),
            version=version_for(version_tag, base) if manifests.version_from_git else "",
            python=setup,
        )

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan:
        steps = [Step("create", f'{_NEEDS_PYTHON}; python3 "$FORGEAI_KIT/python_install.py" create')]
        if recipe.install_configured:
            steps.append(Step("install", _with_version(recipe, recipe.install_command)))
        steps.append(
            Step("complete", _with_version(recipe, 'python "$FORGEAI_KIT/python_install.py" complete'))
        )
        request = recipe.python.model_dump() | {"network": network, "configured": recipe.install_configured}
        kit = _guest("python_install.py", "python_build.py") | {"request.json": json.dumps(request).encode()}
        pip = {"PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_INPUT": "1"}
        return Plan(tuple(steps), kit, _VARIABLES | pip | ({} if network else {"PIP_NO_INDEX": "1"}))

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        # With no project to build, this costs no start of Python.
        build = '[ ! -f "$FORGEAI_ENV/projects.json" ] || python "$FORGEAI_KIT/python_build.py"'
        command = recipe.test_command
        if parts := _as_pytest(command):
            runner = f'{parts["python"] or "python"} "$FORGEAI_KIT/pytest_runner.py"'
            command = f"{parts['variables']}{runner}{parts['arguments']}"
        kit = _guest("python_build.py", "pytest_runner.py", "python_report.py")
        kit["selectors.json"] = json.dumps([_as_path(selector) for selector in selectors]).encode()
        return Plan((Step(BUILD, _with_version(recipe, build)), Step(TEST, command)), kit, _VARIABLES)

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        chosen = shlex.join(map(_as_path, selectors)) if recipe.per_test else ""
        return f"{recipe.test_command} {chosen}".strip()


_VARIABLES = {
    "VIRTUAL_ENV": "$FORGEAI_ENV/venv",
    "PATH": "$FORGEAI_WORK/site/bin:$FORGEAI_ENV/venv/bin:$PATH",
}


def _is_python(base: "Snapshot", manifests: PythonManifests, project: ProjectSettings) -> bool:
    other_language = any(name in base.files for name in _OTHER_LANGUAGES)
    if not project.test_command:
        return (
            manifests.has_test_files or manifests.mentions_pytest or (manifests.found and not other_language)
        )
    if _PYTHON_TOOL.search(f"{project.test_command} {project.install_command}"):
        return True
    return _as_pytest(project.test_command) is not None or (manifests.found and not other_language)


def _as_pytest(command: str) -> re.Match[str] | None:
    """Only one plain call of pytest: in a longer script, its exit code is not the script's."""
    return None if re.search(r"[;&|<>`()\n]", _QUOTED.sub("", command)) else _PYTEST.fullmatch(command)


def _as_path(selector: str) -> str:
    """pytest would read these as an option, or as a file of options."""
    return f"./{selector}" if selector.startswith(("-", "@")) else selector


def _with_version(recipe: Recipe, command: str) -> str:
    if not recipe.version:
        return command
    names = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "POETRY_DYNAMIC_VERSIONING_BYPASS")
    return "".join(f"export {name}={shlex.quote(recipe.version)}\n" for name in names) + command


def _guest(*names: str) -> dict[str, bytes]:
    return {name: (files("sandbox.toolchains") / "guest" / name).read_bytes() for name in names}


def _describe_install(setup: PythonSetup) -> str:
    words = [word for name in setup.requirement_files for word in ("-r", name)]
    if setup.build == "no":
        words += setup.dependencies
    else:
        words += ["-e", f".[{','.join(setup.extras)}]" if setup.extras else "."]
    words += setup.requirements
    if setup.pytest and "pytest" not in words:
        words.append("pytest")
    return f"pip install {shlex.join(words)}" if words else ""
