"""The dependencies that one folder declares, as they are written: nothing here has been checked."""

import ast
import posixpath
import re
from collections.abc import Iterable
from typing import Any

from packaging.utils import canonicalize_name

from sandbox.toolchains import python_poetry
from sandbox.toolchains.python_files import Files, RequirementFiles, parse, strings, table

_LARGEST_SETUP_PY = 100_000
_SETUP_KEYS = ("install_requires", "extras_require")


class Declared:
    def __init__(self, files: Files, folder: str = ".") -> None:
        self._files = files
        self.folder = folder
        self.pyproject = files.toml(self.path("pyproject.toml"))
        self.project = table(self.pyproject, "project")
        self.uv = table(self.pyproject, "tool", "uv")
        self.poetry = table(self.pyproject, "tool", "poetry")
        self.setup_cfg = files.ini(self.path("setup.cfg"))
        self.name = canonicalize_name(
            str(
                self.project.get("name")
                or self.poetry.get("name")
                or self.setup_cfg.get("metadata", "name", fallback="")
            )
        )
        self.runtime: list[str] = []
        self.extras: dict[str, list[str]] = {}
        self.groups: dict[str, list[Any]] = {}
        # Requirements files that the build reads.
        self.included: list[str] = []
        # Whether only running setup.py would tell all of the dependencies.
        self.computed = False
        self._read_pyproject()
        self._read_poetry()
        self._read_setup_cfg()
        self._read_setup_py()

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def of_groups(self, names: Iterable[str]) -> list[str]:
        """With the requirements of the groups that they include."""
        found: list[str] = []
        waiting = list(dict.fromkeys(names))
        for name in waiting:
            members = self.groups.get(name, [])
            found += strings(members)
            included = (str(m.get("include-group")) for m in members if isinstance(m, dict))
            waiting += sorted(set(map(canonicalize_name, included)).difference(waiting))
        return found

    def of_extras(self, names: Iterable[str], start: Iterable[str] = ()) -> list[str]:
        """With `start`, and with the project's own extras in place of a requirement that names them."""
        found: list[str] = []
        seen = set(names)
        waiting = [*start, *(text for name in sorted(seen) for text in self.extras.get(name, ()))]
        for text in waiting:
            requirement = parse(text)
            if not requirement or requirement.url or canonicalize_name(requirement.name) != self.name:
                found.append(text)
                continue
            for name in sorted(set(map(canonicalize_name, requirement.extras)).difference(seen)):
                seen.add(name)
                waiting += self.extras.get(name, ())
        return found

    def everything(self) -> list[str]:
        return [*self.runtime, *self.of_extras(self.extras), *self.of_groups(self.groups)]

    def local_folders(self) -> list[str]:
        """Those that it depends on by their path."""
        sources = table(self.uv, "sources").values()
        paths = [
            str(one["path"]) for source in sources for one in python_poetry.entries(source) if "path" in one
        ]
        return [self.path(path) for path in [*paths, *filter(None, map(local_path, self.everything()))]]

    def _add(self, to: dict[str, list[Any]], name: object, members: object) -> None:
        to.setdefault(canonicalize_name(str(name)), []).extend(members if isinstance(members, list) else ())

    def _from_files(self, names: object) -> list[str]:
        paths = [names] if isinstance(names, str) else strings(names)
        found = RequirementFiles.read(self._files, (self.path(path.strip()) for path in paths))
        self.included += found.paths
        return found.lines

    def _read_pyproject(self) -> None:
        self.runtime += strings(self.project.get("dependencies"))
        for name, members in table(self.project, "optional-dependencies").items():
            self._add(self.extras, name, strings(members))
        for name, members in table(self.pyproject, "dependency-groups").items():
            self._add(self.groups, name, members)
        for name, members in table(self.pyproject, "tool", "pdm", "dev-dependencies").items():
            self._add(self.groups, name, members)
        if "dev-dependencies" in self.uv:
            self._add(self.groups, "dev", self.uv["dev-dependencies"])
        dynamic = table(self.pyproject, "tool", "setuptools", "dynamic")
        self.runtime += self._from_files(table(dynamic, "dependencies").get("file"))
        for name in table(dynamic, "optional-dependencies"):
            named = table(dynamic, "optional-dependencies", name).get("file")
            self._add(self.extras, name, self._from_files(named))

    def _read_poetry(self) -> None:
        main = table(self.poetry, "dependencies")
        self.runtime += python_poetry.requirements(main)
        for name, members in table(self.poetry, "extras").items():
            wanted = {canonicalize_name(member) for member in strings(members)}
            chosen = {key: value for key, value in main.items() if canonicalize_name(key) in wanted}
            self._add(self.extras, name, python_poetry.requirements(chosen, optional=True))
        if old_style := table(self.poetry, "dev-dependencies"):
            self._add(self.groups, "dev", python_poetry.requirements(old_style))
        for name in table(self.poetry, "group"):
            group = table(self.poetry, "group", name)
            included = [{"include-group": other} for other in strings(group.get("include-groups"))]
            self._add(
                self.groups, name, [*python_poetry.requirements(table(group, "dependencies")), *included]
            )

    def _read_setup_cfg(self) -> None:
        def listed(value: str) -> list[str]:
            if value.startswith("file:"):
                return self._from_files(value.removeprefix("file:").split(","))
            return _lines(value if "\n" in value else value.replace(";", "\n"))

        self.runtime += listed(self.setup_cfg.get("options", "install_requires", fallback=""))
        if self.setup_cfg.has_section("options.extras_require"):
            for name, value in self.setup_cfg.items("options.extras_require"):
                self._add(self.extras, name, listed(value))

    def _read_setup_py(self) -> None:
        code = self._files.text(self.path("setup.py"))
        literals = _setup_arguments(code) if len(code) <= _LARGEST_SETUP_PY else {}
        self.computed = any(key in code and key not in literals for key in _SETUP_KEYS)
        self.name = self.name or canonicalize_name(str(literals.get("name", "")))
        self.runtime += _lines(literals.get("install_requires"))
        for name, members in table(literals, "extras_require").items():
            if str(name).startswith(":"):
                self.runtime += (f"{member}; {name[1:]}" for member in _lines(members))
            else:
                self._add(self.extras, name, _lines(members))
        if "extras_require" in code and "extras_require" not in literals:
            # Likely names. The build tells what they hold.
            for name in re.findall(r"""["'](\w+)["']\s*[:\]]""", code):
                self._add(self.extras, name, [])


def local_path(line: str) -> str | None:
    """The folder in `-e ../lib`, `./lib[extra]`, `lib @ file:../lib` and their like."""
    found = re.match(
        r"(?:(?:-e|--editable)[ =]*(?:file:)?(?![\w+]+:)|(?=\.)|(?=[\w-]+/)|file:"
        r"|[\w.,\[\]-]+ *@ *(?:\{root:uri\}/|file:///\$\{PROJECT_ROOT\}/|file:|(?=\.)))([^\s\[#;]+)",
        line,
    )
    return found[1] if found else None


def _lines(value: object) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else strings(value)
    return [line.strip() for line in lines if line.strip() and not line.strip().startswith("#")]


def _setup_arguments(code: str) -> dict[str, Any]:
    """Those that are literals, or names that are given a literal and used for nothing else."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    uses = [node.id for node in nodes if isinstance(node, ast.Name)]
    assigned = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    arguments = {}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if getattr(call.func, "id", getattr(call.func, "attr", "")) != "setup":
            continue
        for keyword in call.keywords:
            value = keyword.value
            if isinstance(value, ast.Name) and uses.count(value.id) == 2:
                value = assigned.get(value.id, value)
            try:
                arguments[str(keyword.arg)] = ast.literal_eval(value)
            except (ValueError, TypeError, RecursionError, MemoryError):
                continue
    return arguments
