"""A change's own Node packages. The networked job gets the base's manifests with checked lists put in."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sandbox.errors import InstallError
from sandbox.scripts import Plan
from sandbox.toolchains.base import ChangePlans, NotInstalledError, Recipe
from sandbox.toolchains.kit import change_plans_from, changed_manifests, refusal
from sandbox.toolchains.node_manifests import DEPENDENCY_FIELDS, LOCKS, read_package

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_FIELDS = (*DEPENDENCY_FIELDS, "overrides", "resolutions", "name", "version")
_NAME = r"(?:@\w[\w.-]{0,100}/)?\w[\w.-]{0,100}"
# No slash, no colon and no leading dot, which would make it an address or a path.
_RANGE = r"(?!\.)(?!.*\.(?:tgz|tar|gz)\s*$)[\w .*^~<>=|+-]{0,100}"
_VALUE = re.compile(rf"(?:workspace:|npm:{_NAME}@)?{_RANGE}", re.ASCII | re.IGNORECASE)
_KEY = re.compile(rf"(?:\*\*/)?{_NAME}", re.ASCII)


def change_plans(recipe: Recipe, base: "Snapshot", tree: "Snapshot", install: Plan) -> ChangePlans | None:
    changed = changed_manifests(recipe, base, tree)
    base, tree = base.within(recipe.folder), tree.within(recipe.folder)
    packages = [path for path in changed if posixpath.basename(path) == "package.json"]
    if not packages or "pnpm-workspace.yaml" in changed:
        raise NotInstalledError("Only the lists of dependencies in package.json are followed.")
    files: dict[str, bytes] = {}
    for path in packages:
        old, new = read_package(base, path), read_package(tree, path)
        if path not in tree.files:
            raise NotInstalledError("It removes a package.")
        checked = {key: value for key, value in old.items() if key not in _FIELDS} | _listed(new)
        if _listed(old) != _listed(new):
            try:
                _check(path, old, new)
            except RecursionError:
                raise InstallError(f"{path} is nested too deeply. Correct it.") from None
            files[path] = json.dumps(checked, indent=2).encode() + b"\n"
    if not files:
        return None
    locks = [name for name in LOCKS[recipe.details["manager"]] if name in base.files]
    return change_plans_from(
        install, "node", files, download="download_for_change", build="build_for_change", locks=locks
    )


def _listed(package: dict[str, Any]) -> dict[str, Any]:
    return {field: package[field] for field in _FIELDS if field in package}


def _entries(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _entries(inner, (*keys, key))
    else:
        yield keys, value if isinstance(value, str) else f":{value!r}"


def _check(path: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    if not new:
        raise InstallError(f"{path} is not a valid manifest. Correct it.")
    for keys, value in sorted(set(_entries(_listed(new))) - set(_entries(_listed(old)))):
        pattern = _KEY if keys == ("name",) else _VALUE
        if not all(map(_KEY.fullmatch, keys)) or not pattern.fullmatch(value):
            raise refusal(path, f"{keys[-1]!r} is set to {value!r}")
