"""A change's own crates. The networked job gets manifests written afresh from what was checked."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sandbox.errors import InstallError
from sandbox.scripts import Plan
from sandbox.toolchains.base import ChangePlans, NotInstalledError, Recipe
from sandbox.toolchains.kit import change_plans_from, changed_manifests, refusal, text_of

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

Table = dict[str, Any]

_STUB = "forgeai_stub.rs"
_KINDS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_PACKAGE_KEYS = ("name", "version", "edition", "rust-version", "resolver")
_HARMLESS_KEYS = {"version", "features", "optional", "default-features", "default_features", "workspace"}
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def read_toml(snapshot: "Snapshot", path: str) -> Table:
    """Empty for a file that is absent or broken."""
    try:
        return tomllib.loads(text_of(snapshot, path))
    except (ValueError, RecursionError):
        return {}


def value_at(table: object, *keys: str) -> object:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def change_plans(
    recipe: Recipe, base: "Snapshot", tree: "Snapshot", install: Plan, compile_command: str
) -> ChangePlans | None:
    changed = [path for path in changed_manifests(recipe, base, tree) if path.endswith("Cargo.toml")]
    enclosed = any(not f"/{path}".startswith(f"/{recipe.folder}/") for path in recipe.manifests)
    base, tree = base.within(recipe.folder), tree.within(recipe.folder)
    if not changed:
        raise NotInstalledError("Cargo.lock is brought up to date from Cargo.toml, not by hand.")
    files: dict[str, bytes] = {}
    try:
        pairs = {path: (_essentials(base, path), _essentials(tree, path)) for path in changed}
        if all(old == new for old, new in pairs.values()):
            return None
        for path, (old, new) in pairs.items():
            _check(posixpath.join(recipe.folder, path), old, new)
        # Every crate becomes a stub, since the base's code need not compile with the change's dependencies.
        for path in (path for path in tree.files if posixpath.basename(path) == "Cargo.toml"):
            if manifest := _essentials(tree, path):
                files[path] = _with_stub(manifest)
                files[posixpath.join(posixpath.dirname(path), _STUB)] = b"#![allow(unused)]\nfn main() {}\n"
    except (AttributeError, TypeError, RecursionError) as error:
        raise InstallError(f"One of {', '.join(changed)} is not a valid manifest. Correct it.") from error
    if recipe.folder and enclosed and "workspace" not in read_toml(base, "Cargo.toml"):
        raise NotInstalledError("The crate's workspace lies outside the project's folder.")
    if any(path not in tree.files for path in changed):
        raise NotInstalledError("It removes a crate.")
    return change_plans_from(
        install,
        "rust",
        files,
        download="download_for_change",
        build=f"build_for_change {compile_command}",
        locks=("Cargo.lock",) if "Cargo.lock" in base.files else (),
    )


def _only(table: Table, *keys: str) -> Table:
    return {key: table[key] for key in keys if key in table}


def _essentials(snapshot: "Snapshot", path: str) -> Table:
    """What decides which crates are needed, and how they are built."""
    manifest = read_toml(snapshot, path)
    kept = _only(manifest, *_KINDS, "features", "profile", "patch", "replace", "cargo-features")
    if "package" in manifest:
        kept["package"] = _only(manifest["package"], *_PACKAGE_KEYS)
    if "target" in manifest:
        kept["target"] = {name: _only(table, *_KINDS) for name, table in manifest["target"].items()}
    if (workspace := manifest.get("workspace")) is not None:
        kept["workspace"] = _only(workspace, "members", "default-members", "exclude", "resolver", *_KINDS)
        kept["workspace"]["package"] = _only(workspace.get("package", {}), *_PACKAGE_KEYS)
    return kept


def _dependencies(manifest: Table) -> Iterator[tuple[str, Table]]:
    for table in (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values()):
        for listed in _only(table, *_KINDS).values():
            for name, entry in listed.items():
                yield name, {"version": entry} if isinstance(entry, str) else entry


def _check(path: str, old: Table, new: Table) -> None:
    if not new and old:
        return
    for key in ("patch", "replace", "cargo-features"):
        if new.get(key) not in (None, old.get(key)):
            raise refusal(path, f"its `{key}` section changes")

    def source(entry: Table) -> Table:
        return {key: value for key, value in entry.items() if key not in _HARMLESS_KEYS}

    known = [(name, source(entry)) for name, entry in _dependencies(old)]
    for name, entry in _dependencies(new):
        if (name, where := source(entry)) in known:
            continue
        if not all(_NAME.fullmatch(text) for text in (name, where.pop("package", name))):
            raise refusal(path, f"{name!r} is not a crate's name")
        folder = posixpath.normpath(posixpath.join(posixpath.dirname(path), where.pop("path", ".")))
        if where or folder.split("/")[0] in ("", ".."):
            raise refusal(path, f"{name} comes from a new `{min(where, default='path')}`")


def _with_stub(manifest: Table) -> bytes:
    if "package" in manifest:
        discovery = dict.fromkeys(("autobins", "autotests", "autoexamples", "autobenches"), False)
        package = manifest["package"] | discovery | {"build": _STUB}
        manifest = manifest | {"package": package, "lib": {"path": _STUB}}
    return "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in manifest.items()).encode()


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(item)}' for key, item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
