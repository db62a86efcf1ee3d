"""Decides what a Python project needs for its tests, without running any of it."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from sandbox.settings import ImageNeed
from sandbox.toolchains import python_poetry
from sandbox.toolchains.base import PythonSetup
from sandbox.toolchains.python_declared import Declared, local_path
from sandbox.toolchains.python_files import (
    MOST_FILES,
    Files,
    RequirementFiles,
    parse,
    strings,
    table,
    unique,
)

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPMENT = ("dev", "develop", "development")
_RUNTIME_FILES = ("requirements.txt", "requirements/base.txt", "requirements/requirements.txt")
_FILE_SHAPES = ("requirements-{}", "requirements_{}", "{}-requirements", "{}_requirements", "requirements/{}")
_TOX_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(?:\{tox_?(?:inidir|root)\}/)?(\S+)")
_FROM_GIT = re.compile(
    r"setuptools[-_]scm|hatch-vcs|use_scm_version|flit[-_]scm|dynamic[-_]versioning|source *= *.scm"
)
# tox lines under these conditions serve other jobs, or other versions of the same dependency.
_OTHER_TOX_JOBS = re.compile(r"doc|lint|mypy|pyright|typ|format|style|bench|pypy|old|min|main|dev|latest")


class PythonManifests:
    def __init__(self, repository: "Snapshot", folder: str) -> None:
        self.files = Files(repository, folder)
        self.own = Declared(self.files)
        self._tox = self.files.ini("tox.ini")

    @property
    def found(self) -> bool:
        return any(name in self.files for name in (*BUILD_FILES, *_RUNTIME_FILES))

    @property
    def mentions_pytest(self) -> bool:
        own_files = ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
        return any(name in self.files for name in own_files) or any(
            "pytest" in self.files.text(name) for name in (*BUILD_FILES, "tox.ini")
        )

    @property
    def build(self) -> Literal["yes", "try", "no"]:
        own = self.own
        if False in (own.uv.get("package"), own.poetry.get("package-mode")):
            return "no"
        if own.poetry:
            # Poetry writes a build system for applications too.
            return "try"
        if "build-system" in own.pyproject or re.search(
            r"setuptools|distutils|skbuild", self.files.text("setup.py")
        ):
            return "yes"
        # Applications often describe themselves this way and cannot be built.
        return "try" if "project" in own.pyproject or own.setup_cfg.has_option("metadata", "name") else "no"

    @cached_property
    def workspace(self) -> list[Declared]:
        """The root of the uv workspace that the project is in, then its members. Empty if there is none."""
        for folder in self._upwards():
            root = self.own if folder == "." else Declared(self.files, folder)
            if "workspace" in root.uv:
                members = self._members(root)
                if folder == "." or "." in members:
                    return [root, *(Declared(self.files, member) for member in members)]
        return []

    @cached_property
    def lock(self) -> str:
        """Its path, or nothing."""
        for_uv = (self.workspace or [self.own])[0].path("uv.lock")
        poetry_first = self.own.poetry and not self.own.uv
        names = ("poetry.lock", for_uv) if poetry_first else (for_uv, "poetry.lock")
        return next((name for name in names if name in self.files and self.own.pyproject), "")

    @property
    def manager(self) -> Literal["pip", "uv", "poetry"]:
        if self.lock:
            return "uv" if self.lock.endswith("uv.lock") else "poetry"
        if self.workspace or (self.own.project and {"sources", "index"} & self.own.uv.keys()):
            return "uv"
        return "poetry" if self.own.poetry else "pip"

    @property
    def default_groups(self) -> list[str]:
        """uv and Poetry install these unasked, so projects count on them."""
        named = self.own.uv.get("default-groups", ["dev"])
        chosen = set(map(canonicalize_name, strings(named)))
        return [name for name in self.own.groups if named == "all" or name in chosen]

    def image(self) -> ImageNeed:
        """A version file picks one series out of those that the project supports."""
        own = self.own
        in_code = re.search(r"""python_requires\s*=\s*["']([^"']+)["']\s*[,)]""", self.files.text("setup.py"))
        stated = (
            (own.project.get("requires-python"), "pyproject.toml"),
            (python_poetry.specifier(table(own.poetry, "dependencies").get("python")), "pyproject.toml"),
            (own.setup_cfg.get("options", "python_requires", fallback=""), "setup.cfg"),
            (in_code and in_code[1], "setup.py"),
        )
        versions, asked_in = next(((v, name) for text, name in stated if (v := _specifier(text))), ("", ""))
        for name in (posixpath.normpath(f"{folder}/.python-version") for folder in self._upwards()):
            if found := re.search(r"(?m)^(?:c?python[-@]?)?(3\.\d{1,2})(?!\d)", self.files.text(name)):
                if any(SpecifierSet(versions).contains(f"{found[1]}.{patch}") for patch in (0, 99)):
                    versions, asked_in = f"=={found[1]}.*", name
                break
        return ImageNeed(
            language="python", versions=versions, asked_in=asked_in and self.files.from_root(asked_in)
        )

    def setup(self, *, pytest: bool) -> PythonSetup:
        """Takes all that is meant for tests; failing that, what is meant for development."""
        own = self.own
        for names in (_FOR_TESTS, _FOR_DEVELOPMENT):
            groups = [name for name in own.groups if name in names]
            extras = [name for name in own.extras if name in names]
            files = self._requirement_files(names)
            if groups or extras or files:
                break
        if self.manager != "pip" and not any("pytest" in text for text in own.of_groups(groups)):
            groups += self.default_groups
        groups += (name for name in self._tox_names("dependency_groups") if name in own.groups)
        extras += self._tox_names("extras") + self._hatch("features")
        tox_files = [
            m[1] for m in map(_TOX_INCLUDE.match, self._tox_lines("deps")) if m and m[1] in self.files
        ]
        others = [
            *self._tox_lines("deps", conditional=False),
            *self._hatch("dependencies", "extra-dependencies"),
        ]
        # Beside a lock file, these are copies of it that may be out of date.
        runtime_files = [
            name for name in _RUNTIME_FILES if name in self.files and not (self.lock and own.runtime)
        ]
        requirements = own.of_extras((), [*own.of_groups(groups), *filter(parse, others)])
        return PythonSetup(
            build=self.build,
            manager=self.manager,
            lock=self.lock,
            extras=unique(extras),
            groups=unique(groups),
            requirements=_installable(requirements),
            requirement_files=unique([*runtime_files, *(files or tox_files[:1])]),
            dependencies=_installable(own.of_extras(extras, own.runtime)),
            pytest=pytest,
        )

    def projects(self, requirement_files: Iterable[str]) -> list[Declared]:
        """This one first, then the others of the repository that its install reads."""
        lines = RequirementFiles.read(self.files, requirement_files).lines
        found = {declared.folder: declared for declared in (self.own, *self.workspace)}
        waiting = [posixpath.normpath(path) for path in filter(None, map(local_path, lines))]
        waiting += (folder for declared in found.values() for folder in declared.local_folders())
        for folder in waiting:
            if folder in found or len(found) >= MOST_FILES:
                continue
            if any(f"{folder}/{name}" in self.files for name in BUILD_FILES):
                found[folder] = Declared(self.files, folder)
                waiting += found[folder].local_folders()
        return list(found.values())

    def read_by_install(self, named: Iterable[str]) -> tuple[str, ...]:
        """The named files, and all that they and the project lead to, beyond the project's own manifests."""
        included = RequirementFiles.read(self.files, named)
        paths = [*included.paths, self.lock, *filter(None, map(local_path, included.lines))]
        for declared in self.projects(included.paths):
            paths += [*declared.included, *declared.local_folders()]
            if declared is not self.own:
                paths += map(declared.path, (*BUILD_FILES, "uv.toml", "requirements.txt"))
        return tuple(sorted({path for path in paths if path and path in self.files}))

    def version_from_git(self, named: Iterable[str]) -> bool:
        paths = (declared.path(name) for declared in self.projects(named) for name in BUILD_FILES)
        return any(_FROM_GIT.search(self.files.text(path)) for path in paths)

    def _upwards(self) -> list[str]:
        depth = len(self.files.folder.split("/")) if self.files.folder else 0
        return [".", *("/".join([".."] * steps) for steps in range(1, depth + 1))]

    def _members(self, root: Declared) -> list[str]:
        def listed(folder: str, key: str) -> bool:
            patterns = strings(table(root.uv, "workspace").get(key))[:MOST_FILES]
            from_root = (self.files.from_root(root.path(pattern)) for pattern in patterns)
            return any(
                fnmatchcase(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))
                for pattern in from_root
            )

        paths = (path for path in self.files.repository.files if path.endswith("/pyproject.toml"))
        folders = [
            f for f in map(posixpath.dirname, paths) if listed(f, "members") and not listed(f, "exclude")
        ]
        return [self.files.from_project(folder) for folder in folders[:MOST_FILES]]

    def _requirement_files(self, purposes: Iterable[str]) -> list[str]:
        shapes = (*_FILE_SHAPES, "{}/requirements")
        names = (f"{shape.format(word)}.txt" for word in purposes for shape in shapes)
        return [name for name in names if name in self.files]

    def _hatch(self, *keys: str) -> list[str]:
        environments = table(self.own.pyproject, "tool", "hatch", "envs")
        chosen = next((name for name in ("hatch-test", *_FOR_TESTS) if name in environments), "")
        return [item for key in keys for item in strings(table(environments, chosen).get(key))]

    def _tox_lines(self, key: str, *, conditional: bool = True) -> list[str]:
        lines = strings(table(self.own.pyproject, "tool", "tox", "env_run_base").get(key))
        lines += strings(table(self.files.toml("tox.toml"), "env_run_base").get(key))
        for line in self._tox.get("testenv", key, fallback="").splitlines():
            condition, rest = re.match(r"(?:([\w!{},.-]+):\s+)?(.*)", line.strip()).groups()  # type: ignore[union-attr]
            if not condition or (conditional and not _OTHER_TOX_JOBS.search(condition)):
                lines.append(rest)
        return lines

    def _tox_names(self, key: str) -> list[str]:
        words = (word.strip() for line in self._tox_lines(key) for word in line.split(","))
        return [canonicalize_name(word) for word in words if re.fullmatch(r"\w[\w.-]*", word)]


def _installable(texts: Iterable[str]) -> tuple[str, ...]:
    """Only real requirements and folders, so that none can be taken for an option of pip's."""
    folders = (text if text.startswith("./") and "\0" not in text else parse(text) for text in texts)
    return unique(str(found) for found in folders if found)


def _specifier(text: object) -> str:
    try:
        return text.strip() if isinstance(text, str) and len(text) < 200 and SpecifierSet(text) else ""
    except InvalidSpecifier:
        return ""
