"""Reads what a Python project needs for its tests, without running any of it.

The files are untrusted: one that is too large or malformed counts as empty, and the install then says why.
"""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sandbox.toolchains.base import PythonSetup

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_LARGEST_FILE = 512 * 1024
_MOST_FILES = 100
_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPMENT = ("dev", "develop", "development")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_RUNTIME_FILES = ("requirements.txt", "requirements/base.txt", "requirements/requirements.txt")
_INCLUDE = re.compile(r"^[ \t]*(?:-r|-c|--requirement|--constraint)[ =]*(\S+)", re.MULTILINE)
_FROM_GIT = re.compile(r"setuptools[-_]scm|hatch-vcs|use_scm_version|dynamic[-_]versioning|source *= *.scm")
# tox lines under these conditions serve other jobs, or other versions of the same dependency.
_OTHER_TOX_JOBS = re.compile(r"doc|lint|mypy|pyright|typ|format|style|bench|pypy|old|min|main|dev|latest")


class PythonManifests:
    def __init__(self, base: "Snapshot") -> None:
        self._base = base
        self._pyproject = _toml(self._text("pyproject.toml"))
        self._setup_cfg = _ini(self._text("setup.cfg"))
        self._tox = _ini(self._text("tox.ini"))

    @property
    def found(self) -> bool:
        return any(
            name in self._base.files for name in ("pyproject.toml", "setup.py", "setup.cfg", *_RUNTIME_FILES)
        )

    @property
    def has_test_files(self) -> bool:
        return any(_TEST_FILE.search(path) for path in self._base.files)

    @property
    def mentions_pytest(self) -> bool:
        names = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini")
        own_file = any(name in self._base.files for name in ("pytest.ini", "pytest.toml", "conftest.py"))
        return own_file or any("pytest" in self._text(name) for name in names)

    @property
    def version_from_git(self) -> bool:
        return any(_FROM_GIT.search(self._text(name)) for name in ("pyproject.toml", "setup.py", "setup.cfg"))

    @property
    def build(self) -> Literal["yes", "try", "no"]:
        tool = _table(self._pyproject, "tool")
        if False in (_table(tool, "uv").get("package"), _table(tool, "poetry").get("package-mode")):
            return "no"
        if "build-system" in self._pyproject or re.search(
            r"setuptools|distutils|skbuild", self._text("setup.py")
        ):
            return "yes"
        # Applications often describe themselves this way and cannot be built.
        return (
            "try" if "project" in self._pyproject or self._setup_cfg.has_option("metadata", "name") else "no"
        )

    def setup(self, *, pytest: bool) -> PythonSetup:
        """Takes all that is meant for tests; failing that, what is meant for development."""
        groups, extras = self._groups(), self._extras()
        tox_dependencies = [re.sub(r"\{tox_?(inidir|root)\}/", "", line) for line in self._tox_lines("deps")]
        tox_files = [
            path for path in _INCLUDE.findall("\n".join(tox_dependencies)) if path in self._base.files
        ]
        for names in (_FOR_TESTS, _FOR_DEVELOPMENT):
            chosen_groups = [name for name in groups if name in names]
            chosen_extras = [name for name in extras if name in names]
            chosen_files = self._requirement_files(names)
            if chosen_groups or chosen_extras or chosen_files:
                break
        chosen_groups += self._tox_names("dependency_groups")
        chosen_extras += self._tox_names("extras")
        requirements = [*_expand(groups, chosen_groups), *_valid(self._tox_lines("deps", conditional=False))]
        if not (chosen_groups or chosen_extras or chosen_files):
            requirements += _valid(_table(self._pyproject, "tool", "uv").get("dev-dependencies"))
        runtime_files = [name for name in _RUNTIME_FILES if name in self._base.files]
        own = _table(self._pyproject, "project").get("dependencies")
        return PythonSetup(
            build=self.build,
            extras=_unique(chosen_extras),
            requirements=_unique(requirements),
            requirement_files=_unique([*runtime_files, *(chosen_files or tox_files[:1])]),
            dependencies=_unique([*_valid(own), *_expand(extras, chosen_extras)]),
            pytest=pytest,
        )

    def with_included(self, paths: Iterable[str]) -> tuple[str, ...]:
        """The files, and the requirements files that they include in turn."""
        found = list(_unique(paths))
        for path in found:
            for name in _INCLUDE.findall(self._text(path)):
                included = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                if included in self._base.files and included not in found and len(found) < _MOST_FILES:
                    found.append(included)
        return tuple(sorted(found))

    def _text(self, path: str) -> str:
        entry = self._base.files.get(path)
        if entry is None or entry.size > _LARGEST_FILE:
            return ""
        return (self._base.read(path) or b"").decode("utf-8-sig", errors="replace")

    def _groups(self) -> dict[str, Any]:
        return {canonicalize_name(k): v for k, v in _table(self._pyproject, "dependency-groups").items()}

    def _extras(self) -> dict[str, Any]:
        """Only pyproject.toml's come with their contents. The build tells the others'."""
        in_code = self._text("setup.py")
        names = re.findall(r"""["'](\w+)["']\s*[:\]]""", in_code) if "extras_require" in in_code else []
        if self._setup_cfg.has_section("options.extras_require"):
            names += self._setup_cfg.options("options.extras_require")
        declared = dict.fromkeys(names) | _table(self._pyproject, "project", "optional-dependencies")
        return {canonicalize_name(name): members for name, members in declared.items()}

    def _requirement_files(self, purposes: Iterable[str]) -> list[str]:
        shapes = (
            "requirements-{}",
            "requirements_{}",
            "{}-requirements",
            "{}_requirements",
            "requirements/{}",
        )
        names = (f"{shape.format(word)}.txt" for word in purposes for shape in (*shapes, "{}/requirements"))
        return [name for name in names if name in self._base.files]

    def _tox_lines(self, key: str, *, conditional: bool = True) -> list[str]:
        value = _table(self._pyproject, "tool", "tox", "env_run_base").get(key)
        lines = [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
        for line in self._tox.get("testenv", key, fallback="").splitlines():
            condition, rest = re.match(r"(?:([\w!{},.-]+):\s+)?(.*)", line.strip()).groups()  # type: ignore[union-attr]
            if not condition or (conditional and not _OTHER_TOX_JOBS.search(condition)):
                lines.append(rest)
        return lines

    def _tox_names(self, key: str) -> list[str]:
        words = (word.strip() for line in self._tox_lines(key) for word in line.split(","))
        return [canonicalize_name(word) for word in words if re.fullmatch(r"\w[\w.-]*", word)]


def _expand(groups: dict[str, Any], names: Iterable[str]) -> list[str]:
    """The groups' requirements, with those of the groups that they include."""
    requirements: list[str] = []
    waiting, seen = list(names), set()
    for name in waiting:
        members = groups.get(name)
        if name in seen or not isinstance(members, list):
            continue
        seen.add(name)
        requirements += _valid(members)
        waiting += (canonicalize_name(str(m.get("include-group"))) for m in members if isinstance(m, dict))
    return requirements


def _valid(members: object) -> list[str]:
    """Only real requirements, so that none can be taken for an option of pip's."""
    valid = []
    for member in members if isinstance(members, list) else ():
        try:
            valid.append(str(Requirement(member)) if isinstance(member, str) else "")
        except (InvalidRequirement, RecursionError):
            continue
    return [text for text in valid if text and "\0" not in text]


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def _ini(text: str) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except configparser.Error:
        return configparser.RawConfigParser()
    return parser
