"""Python projects: pip, uv and Poetry; pytest and unittest."""

import json
import re
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.settings import ProjectSettings
from sandbox.toolchains.base import ChangePlans, NotInstalledError, PythonSetup, Recipe
from sandbox.toolchains.make import calls_python, makefile_run_by
from sandbox.toolchains.python_changes import read_change
from sandbox.toolchains.python_manifests import PythonManifests
from sandbox.toolchains.python_tests import SuiteFiles, as_runner
from sandbox.toolchains.python_version import version_for
from sandbox.toolchains.shell import files_named_in

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_PYTHON_TOOL = re.compile(r"(?<![\w/.-])(python[\d.]*|pip3?|uv|poetry|pytest|tox|nox|coverage)(?![\w/.-])")
_OTHER_LANGUAGES = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "Gemfile", "composer.json")
_NEEDS_PYTHON = (
    "command -v python3 >/dev/null || { echo 'problem The sandbox image has no python3. Set "
    'FORGEAI_SANDBOX_IMAGE to one that has.\' >> "$FORGEAI_KIT/facts"; exit 1; }'
)
# Python does not start where there is nothing to build, or where the last build is whole and all that
# changed since are modules that it never read.
_BUILD = """\
is_current() (
  built=$FORGEAI_WORK/built changed=$FORGEAI_KIT/changed
  [ -f "$changed" ] && [ -f "$built/unread" ] && cd "$FORGEAI_ROOT" || exit 1
  LC_ALL=C grep -qzvxFf "$built/unread" "$changed"
  [ $? = 1 ] && cat "$changed" "$built/outputs" | xargs -0 ls -d -- . >/dev/null
) 2>/dev/null
[ ! -f "$FORGEAI_ENV/projects.json" ] || is_current ||
  "$FORGEAI_ENV/venv/bin/python" -I -S "$FORGEAI_KIT/python_build.py\""""
_VARIABLES = {
    "VIRTUAL_ENV": "$FORGEAI_ENV/venv",
    "UV_PROJECT_ENVIRONMENT": "$FORGEAI_ENV/venv",
    "PATH": "$FORGEAI_WORK/site/bin:$FORGEAI_ENV/venv/bin:$PATH",
}
_FOR_TESTS = _VARIABLES | {"UV_NO_SYNC": "1"}
_FOR_INSTALLS = _VARIABLES | {
    "PIP_CACHE_DIR": "$FORGEAI_ENV/tmp/pip",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "POETRY_CACHE_DIR": "$FORGEAI_ENV/tmp/poetry",
    "UV_CACHE_DIR": "$FORGEAI_ENV/tmp/uv",
    "UV_NO_PROGRESS": "1",
    "UV_PYTHON": "$FORGEAI_ENV/venv/bin/python",
    "UV_PYTHON_DOWNLOADS": "never",
}
_OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
_INSTALL_KIT = ("python_build.py", "python_tools.py", "python_locks.py")


class PythonToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        manifests, suite = PythonManifests(base.whole or base, project.folder), SuiteFiles(base)
        if not _is_python(base, manifests, suite, project):
            return None
        setup = manifests.setup(pytest=False)
        listed = "".join(map(manifests.files.text, setup.requirement_files))
        listed += makefile_run_by(project.test_command, base)
        mentions_pytest = manifests.mentions_pytest or "pytest" in listed
        command = project.test_command or _detected_command(suite, mentions_pytest)
        runner = as_runner(command)
        runs_pytest = bool(runner and runner["module"] != "unittest")
        named = files_named_in(project.install_command, base)
        found: dict[str, object] = {
            "pytest": runs_pytest or (not runner and ("pytest" in command or mentions_pytest)),
            "tools": tuple(
                re.findall(r"\b(uv|poetry) ", f"{project.install_command} {'' if runner else command}")
            ),
        }
        if not (project.test_command or mentions_pytest) and runs_pytest:
            found["unittest_start"] = suite.unittest_start()
        if project.install_command:
            found |= _as_configured(project.install_command, named, manifests) | {"pytest": runs_pytest}
        setup = setup.model_copy(update=found)
        return Recipe(
            toolchain="python",
            test_command=command,
            install_command=project.install_command or _describe_install(setup),
            install_configured=bool(project.install_command),
            report="pytest" if runner else "exit_code",
            limits=project.limits,
            manifests=tuple(sorted({*named, *manifests.read_by_install(setup.requirement_files)})),
            version=version_for(version_tag, base)
            if manifests.version_from_git(setup.requirement_files)
            else "",
            python=setup,
            image=manifests.image(),
        )

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan:
        steps = [Step("create", f'{_NEEDS_PYTHON}; python3 "$FORGEAI_KIT/python_install.py" create')]
        if recipe.install_configured:
            steps.append(Step("install", _with_version(recipe, recipe.install_command)))
        steps.append(
            Step("complete", _with_version(recipe, 'python "$FORGEAI_KIT/python_install.py" complete'))
        )
        request = recipe.python.model_dump() | {"network": network, "configured": recipe.install_configured}
        if network:
            known = recipe.python.pytest or recipe.install_configured or as_runner(recipe.test_command)
            request |= {"unittest_start": "", "offer_pytest": not known}
        kit = _guest("python_install.py", *_INSTALL_KIT) | {"request.json": json.dumps(request).encode()}
        return Plan(tuple(steps), kit, _FOR_INSTALLS | ({} if network else _OFFLINE))

    def change_plans(self, recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> ChangePlans | None:
        if recipe.install_configured and re.search(r"\b(venv|virtualenv|tox|nox)\b", recipe.install_command):
            raise NotInstalledError("The install command makes an environment of its own.")
        try:
            change = read_change(recipe, base, tree)
        except RecursionError:
            raise NotInstalledError("A manifest is nested too deeply to read.") from None
        if change is None:
            return None
        kit = _guest("python_change.py", "python_no_programs.py", "python_relock_poetry.py", *_INSTALL_KIT)
        kit["request.json"] = json.dumps(change.checked | {"network": True}).encode()
        run = '"$FORGEAI_PARENT/venv/bin/python" "$FORGEAI_KIT/python_change.py"'
        download = (Step("download", _with_version(recipe, f"{run} download")),)
        return ChangePlans(
            download=Plan(download, kit, _FOR_INSTALLS | {"UV_PYTHON": "$FORGEAI_PARENT/venv/bin/python"}),
            install=Plan(
                (Step("install", f"{run} install"),),
                kit | {"backends.json": json.dumps(change.backends).encode()},
                _FOR_INSTALLS | _OFFLINE,
            ),
            locks=(change.checked["lock"],) if change.checked["lock"] else (),
            notes=change.notes,
        )

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        command = recipe.test_command
        if parts := as_runner(command):
            python, script = parts["python"] or "python", f"{parts['module'] or 'pytest'}_runner.py"
            command = f'{parts["variables"]}{python} "$FORGEAI_KIT/{script}"{parts["arguments"]}'
        if start := recipe.python.unittest_start:
            instead = f'python "$FORGEAI_KIT/unittest_runner.py" discover -s {shlex.quote(_as_path(start))}'
            command = f'if [ -f "$FORGEAI_ENV/no-pytest" ]; then {instead}; else {command}; fi'
        runners = [name for name in ("pytest_runner.py", "unittest_runner.py") if parts and name in command]
        kit = _guest("python_build.py", "python_report.py", *runners)
        kit["selectors.json"] = json.dumps([_as_path(selector) for selector in selectors]).encode()
        return Plan((Step(BUILD, _with_version(recipe, _BUILD)), Step(TEST, command)), kit, _FOR_TESTS)

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        chosen = shlex.join(map(_as_path, selectors)) if recipe.per_test else ""
        return f"{recipe.test_command} {chosen}".strip()


def _is_python(
    base: "Snapshot", manifests: PythonManifests, suite: SuiteFiles, project: ProjectSettings
) -> bool:
    alone = manifests.found and not any(name in base.files for name in _OTHER_LANGUAGES)
    if not project.test_command:
        return alone or suite.found or manifests.mentions_pytest
    commands = f"{project.test_command} {project.install_command}"
    if (manifests.found and suite.found) or calls_python(makefile_run_by(project.test_command, base)):
        return True
    return alone or bool(_PYTHON_TOOL.search(commands) or as_runner(project.test_command))


def _detected_command(suite: SuiteFiles, mentions_pytest: bool) -> str:
    """pytest runs unittest's tests too, and so also those that a change writes in either style."""
    if mentions_pytest:
        return "pytest"
    if suite.for_django:
        return "python manage.py test"
    return "pytest -o 'python_files=test*.py *_test.py'" if suite.hidden_from_pytest else "pytest"


def _as_configured(command: str, named: Sequence[str], manifests: PythonManifests) -> dict[str, object]:
    """What the command seems to install. It only tells which of a change's dependencies matter."""
    words = set(re.findall(r"[\w-]+", command))
    words.update(manifests.default_groups if words & {"uv", "poetry"} else ())
    return {
        "build": "no" if manifests.build == "no" else "try",
        "extras": tuple(name for name in manifests.own.extras if words & {name, "--all-extras"}),
        "groups": tuple(name for name in manifests.own.groups if words & {name, "--all-groups"}),
        "requirement_files": tuple(name for name in named if name.endswith((".txt", ".in", ".pip"))),
        "requirements": (),
        "dependencies": (),
    }


def _as_path(selector: str) -> str:
    """pytest would read these as an option, or as a file of options."""
    return f"./{selector}" if selector.startswith(("-", "@")) else selector


def _with_version(recipe: Recipe, command: str) -> str:
    if not recipe.version:
        return command
    names = (
        "SETUPTOOLS_SCM_PRETEND_VERSION",
        "PDM_BUILD_SCM_VERSION",
        "POETRY_DYNAMIC_VERSIONING_BYPASS",
        "UV_DYNAMIC_VERSIONING_BYPASS",
    )
    return "".join(f"export {name}={shlex.quote(recipe.version)}\n" for name in names) + command


def _guest(*names: str) -> dict[str, bytes]:
    return {name: _source(name) for name in names}


@cache
def _source(name: str) -> bytes:
    return (files("sandbox.toolchains") / "guest" / name).read_bytes()


def _describe_install(setup: PythonSetup) -> str:
    if setup.manager == "uv":
        options = [
            *(f"--extra={name}" for name in setup.extras),
            *(f"--group={name}" for name in setup.groups),
        ]
        return shlex.join(["uv", "sync", "--no-default-groups", *options])
    words = [word for name in setup.requirement_files for word in ("-r", name)]
    if setup.build == "no":
        words += setup.dependencies
    else:
        words += ["-e", f".[{','.join(setup.extras)}]" if setup.extras else "."]
    words += setup.requirements
    if setup.pytest and "pytest" not in words:
        words.append("pytest")
    locked = f"  # at the versions in {setup.lock}" if setup.lock else ""
    return f"pip install {shlex.join(words)}{locked}" if words else ""
