"""What a change asks to have installed, cut down to what is safe to hand to a job with a network.

That job gets names, versions and markers, and for a lock file the base's own pyproject.toml with those put
in. Where packages come from, and what builds them, stay as the base has it.
"""

import json
import re
import tomllib
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from packaging.utils import canonicalize_name

from sandbox.errors import InstallError
from sandbox.toolchains import python_poetry
from sandbox.toolchains.base import NotInstalledError, Recipe
from sandbox.toolchains.python_declared import Declared
from sandbox.toolchains.python_files import LARGEST_LOCK, RequirementFiles, parse, strings, table, unique
from sandbox.toolchains.python_manifests import PythonManifests

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MOST_REQUIREMENTS = 2000
_PLAIN = re.compile(r"""[A-Za-z0-9][\w .,;<>=!~*+()\[\]"'-]{0,400}""", re.ASCII)
_WORDS = re.compile(r"""[\w .,<>=!~^|*+()"'-]{0,400}""", re.ASCII)
# pip takes a name that ends like this for a file.
_ARCHIVE = re.compile(r"\.(whl|zip|egg|tar|t[gbxl]z|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)
_INDEX_OPTION = re.compile(r"(-i|--index-url|--extra-index-url|--trusted-host)[ =]+(\S+)")
_UV_LISTS = ("dev-dependencies", "constraint-dependencies", "override-dependencies")
_UV_HARMLESS = {*_UV_LISTS, "sources", "default-groups", "build-backend", "cache-keys", "required-version"}
_POETRY_KEYS = {"version", "extras", "optional", "python", "markers", "platform", "allow-prereleases"}
# The parts of a pyproject.toml that its lock file follows.
_LOCKED = (
    *(("project", key) for key in ("dependencies", "optional-dependencies", "requires-python")),
    ("dependency-groups",),
    *(("tool", "uv", key) for key in (*_UV_LISTS, "sources")),
    *(("tool", "poetry", key) for key in ("dependencies", "dev-dependencies", "group", "extras")),
)


@dataclass(frozen=True)
class Change:
    # For the job with the network, and for the one without.
    checked: dict[str, Any]
    backends: dict[str, Any]
    notes: tuple[str, ...]


class _Needs:
    """One tree's, as written."""

    def __init__(self, recipe: Recipe, snapshot: "Snapshot") -> None:
        manifests = self.manifests = PythonManifests(snapshot, recipe.folder)
        own, fixed, found = manifests.own, recipe.python, manifests.setup(pytest=recipe.python.pytest)
        self.extras = [name for name in unique((*fixed.extras, *found.extras)) if name in own.extras]
        self.groups = [name for name in unique((*fixed.groups, *found.groups)) if name in own.groups]
        named = unique((*fixed.requirement_files, *found.requirement_files))
        self.listed = RequirementFiles.read(manifests.files, named)
        self.projects = {declared.folder: declared for declared in manifests.projects(named)}
        lines = [*own.runtime, *own.of_groups(self.groups), *found.requirements, *self.listed.lines]
        for other in list(self.projects.values())[1:]:
            lines += other.runtime
        lines = own.of_extras(self.extras, lines)
        self.wanted = sorted(set(map(_spelled, lines)))
        self.constraints = sorted(set(map(_spelled, self.listed.constraints)))
        self.builds = {folder: _build_system(declared) for folder, declared in self.projects.items()}
        self.locking = {
            folder: [_at(declared.pyproject, keys) for keys in _LOCKED]
            for folder, declared in self.projects.items()
            if fixed.lock or fixed.manager == "uv"
        }

    def texts(self) -> set[str]:
        """Every requirement that is written anywhere, wanted for the tests or not."""
        texts = [*self.wanted, *self.constraints]
        for folder, declared in self.projects.items():
            texts += [*declared.everything(), *self.builds[folder]["requires"]]
            texts += (text for key in _UV_LISTS for text in strings(declared.uv.get(key)))
        return set(map(_spelled, texts))

    def pins(self, lock: str) -> set[tuple[str, str]]:
        packages = self.manifests.files.toml(lock, LARGEST_LOCK).get("package")
        return {
            (str(package.get("name")), str(package.get("version")))
            for package in (packages if isinstance(packages, list) else ())
            if isinstance(package, dict) and table(package, "source").keys() <= {"registry"}
        }


def read_change(recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> Change | None:
    """None when the dependencies are the same."""
    old, new, setup = _Needs(recipe, base), _Needs(recipe, tree), recipe.python
    _refuse_other_sources(old, new)
    lock = setup.lock if setup.lock in new.manifests.files else ""
    relocked = bool(lock) and old.manifests.files.blob(lock) != new.manifests.files.blob(lock)
    same = all(
        getattr(old, part) == getattr(new, part) for part in ("wanted", "constraints", "builds", "locking")
    )
    upgrades = _upgrades(old.pins(lock), new.pins(lock)) if relocked else []
    unknown = _computed_differently(old, new)
    if same and not (relocked and old.pins(lock) != new.pins(lock)):
        if unknown:
            raise NotInstalledError(unknown)
        return None
    if table(old.manifests.own.pyproject, "tool", "poetry").get("source"):
        raise NotInstalledError("ForgeAI does not resolve against a project's own Poetry sources.")
    known = old.texts()
    for text in sorted(new.texts() - known):
        if not _is_plain(text):
            _refuse(f"`{text[:200]}`")
    if len(new.wanted) + len(new.constraints) + len(upgrades) > _MOST_REQUIREMENTS:
        raise InstallError(f"The change has more than {_MOST_REQUIREMENTS} requirements. Use fewer.")
    local = {declared.name for declared in old.projects.values()}
    builds = {folder: build for folder, build in new.builds.items() if build != old.builds.get(folder, build)}
    uv = setup.manager == "uv"
    checked = {
        "manager": setup.manager,
        "lock": lock,
        "uv": str(old.manifests.own.uv.get("required-version", "")),
        "whole_workspace": "workspace" in old.manifests.own.uv,
        "extras": [name for name in new.extras if _is_plain(name)],
        "groups": [name for name in new.groups if _is_plain(name)],
        "before": _registry(old.wanted, local),
        "wanted": _registry(new.wanted, local),
        "constraints": _registry(new.constraints, local),
        "upgrades": upgrades,
        "options": [word for m in map(_INDEX_OPTION.fullmatch, old.listed.lines) if m for word in m.groups()],
        "tools": {folder: _registry(build["requires"], local) for folder, build in builds.items()},
        "removes": not any(declared.computed for declared in new.projects.values()),
        "pyprojects": {
            declared.path("pyproject.toml"): _as_toml(_with_dependencies(declared, new.projects[folder]))
            for folder, declared in old.projects.items()
            if (lock or uv) and declared.pyproject and folder in new.projects
        },
    }
    notes = [unknown, "The hashes in the change's requirements files were not checked." * new.listed.hashed]
    return Change(checked, builds, tuple(filter(None, notes)))


def _refuse(what: str) -> NoReturn:
    raise InstallError(
        f"The change asks for {what}. A change can only add packages from the project's index, by name and "
        "version: no URL, repository, path or index option. Use such a package, or have a person add this "
        "one to the base first."
    )


def _refuse_other_sources(old: _Needs, new: _Needs) -> None:
    if old.manifests.files.toml("uv.toml") != new.manifests.files.toml("uv.toml"):
        _refuse("other settings in uv.toml")
    for folder, after in new.projects.items():
        path = after.path("pyproject.toml")
        if (before := old.projects.get(folder)) is None:
            _refuse(f"the package in {folder[:200]}")
        if before.pyproject and not after.pyproject:
            _refuse_unreadable(path, new.manifests.files.text(path))
        for key in sorted((before.uv.keys() | after.uv.keys()) - _UV_HARMLESS):
            if before.uv.get(key) != after.uv.get(key):
                _refuse(f"another tool.uv.{key[:100]} in {path}")
        for name, source in table(after.uv, "sources").items():
            if source != table(before.uv, "sources").get(name):
                _refuse(f"a source for {name[:100]} in {path}")
        if before.poetry.get("source") != after.poetry.get("source"):
            _refuse(f"another tool.poetry.source in {path}")


def _refuse_unreadable(path: str, text: str) -> None:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InstallError(f"{path} is not valid TOML: {str(error)[:200]}. Correct it.") from None


def _computed_differently(old: _Needs, new: _Needs) -> str:
    for declared in new.projects.values():
        path = declared.path("setup.py")
        if declared.computed and old.manifests.files.blob(path) != new.manifests.files.blob(path):
            return f"{path} computes its dependencies, and is not run to find out whether they changed."
    return ""


def _with_dependencies(before: Declared, after: Declared) -> dict[str, Any]:
    """The base's document with the change's dependencies, each either the base's own or checked."""
    document = deepcopy(before.pyproject)
    known = set(_leaves([_at(document, keys) for keys in _LOCKED]))
    for keys in (*_LOCKED, ("project", "version")):
        value = _at(after.pyproject, keys)
        if value == _at(document, keys):
            continue
        for text in set(_leaves(value)) - known:
            if not (_is_plain(_spelled(text)) or _WORDS.fullmatch(text)):
                _refuse(f"`{text[:200]}`")
        holder = document
        for key in keys[:-1]:
            holder = _child(holder, key)
        holder.pop(keys[-1], None)
        holder.update({} if value is None else {keys[-1]: value})
    had = _poetry_entries(before)
    for name, entry in _poetry_entries(after):
        if (name, entry) not in had and not entry.keys() <= _POETRY_KEYS:
            _refuse(f"{name[:100]} with {min(entry.keys() - _POETRY_KEYS)[:100]}")
    return document


def _child(holder: dict[str, Any], key: str) -> dict[str, Any]:
    child = holder[key] = table(holder, key)
    return child


def _poetry_entries(declared: Declared) -> list[tuple[str, dict[str, Any]]]:
    poetry = declared.poetry
    tables = [table(poetry, "dependencies"), table(poetry, "dev-dependencies")]
    tables += (table(poetry, "group", name, "dependencies") for name in table(poetry, "group"))
    return [
        (n, entry) for one in tables for n, value in one.items() for entry in python_poetry.entries(value)
    ]


def _leaves(value: object) -> Iterable[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [str(value)]


def _at(document: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return table(document, *keys[:-1]).get(keys[-1])


def _build_system(declared: Declared) -> dict[str, Any]:
    system = table(declared.pyproject, "build-system")
    backend = str(system.get("build-backend", "setuptools.build_meta:__legacy__"))
    requires = strings(system.get("requires", ["setuptools", "wheel"]))
    # hatchling asks for this only once it runs.
    requires += ["editables"] if backend.startswith("hatchling") else []
    return {
        "requires": sorted(map(_spelled, requires)),
        "backend": backend,
        "backend_path": strings(system.get("backend-path")),
    }


def _upgrades(before: set[tuple[str, str]], after: set[tuple[str, str]]) -> list[str]:
    """Of a lock file that the change rewrote, only the versions count."""
    had, names = {name for name, _ in before}, [name for name, _ in after]
    pins = (
        f"{name}=={version}" for name, version in after - before if name in had and names.count(name) == 1
    )
    return sorted(pin for pin in pins if re.fullmatch(r"[\w.-]+==[\w.!+]+", pin) and _is_plain(pin))


def _spelled(text: str) -> str:
    """So that another spelling is no change."""
    if requirement := parse(text):
        requirement.name = (
            requirement.name if _ARCHIVE.search(requirement.name) else canonicalize_name(requirement.name)
        )
    return str(requirement or text)


def _is_plain(text: str) -> bool:
    requirement = parse(text)
    return bool(
        requirement
        and not requirement.url
        and _PLAIN.fullmatch(text)
        and not re.search("--|===", text)
        and not _ARCHIVE.search(text)
    )


def _registry(texts: Iterable[str], local: set[Any]) -> list[str]:
    """What comes from anywhere else is the base's own, and is installed already."""
    return [text for text in texts if _is_plain(text) and re.split(r"[^\w.-]", text)[0] not in local]


def _as_toml(document: dict[str, Any]) -> str:
    return "".join(f"{_inline(key)} = {_inline(value)}\n" for key, value in document.items())


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
