"""A Node project's other packages in the repository: workspace members, and folders that it depends on."""

import posixpath
import re
import shlex
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from sandbox.toolchains.kit import text_of
from sandbox.toolchains.node_manifests import DEPENDENCY_FIELDS, NodeManifests, grouped, read_package

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MOST_MEMBERS = 200
_FOLDER = re.compile(r"(?:file:|link:|portal:|(?=\.\.?/))(.+)")


class Members:
    def __init__(self, base: "Snapshot", folder: str) -> None:
        self._repository, self._root = base.whole or base, folder or "."
        # By folder, from the repository's root.
        self._packages: dict[str, dict[str, Any]] = {}
        waiting = [self._root, *(self._join(self._root, member) for member in _workspace(base))]
        for path in waiting:
            manifest = self._join(path, "package.json")
            if path in self._packages or manifest not in self._repository.files:
                continue
            if len(self._packages) > _MOST_MEMBERS:
                break
            self._packages[path] = read_package(self._repository, manifest)
            waiting += self._folders_named_by(path)

    @property
    def folders(self) -> list[str]:
        """From the repository's root, with the project's own."""
        return list(self._packages)

    def build_scripts(self) -> list[str]:
        """Each package comes after those that it depends on."""
        by_name = {str(package.get("name")): path for path, package in self._packages.items()}
        seen, scripts = {self._root}, []

        def visit(path: str) -> None:
            if path in seen or path not in self._packages:
                return
            seen.add(path)
            named = [by_name[name] for name in self._dependencies(path) if name in by_name]
            for needed in (*named, *self._folders_named_by(path)):
                visit(needed)
            if own := NodeManifests(self._repository.within("" if path == "." else path)).build_scripts():
                place = f'"$FORGEAI_ROOT"/{shlex.quote(path)}'
                enter = f'cd {place} && export PATH="$PWD/node_modules/.bin:$PATH"'
                chain = " && ".join((enter, *map(grouped, filter(None, own))))
                scripts.append(f"if [ -f {place}/package.json ]; then {chain}; fi")

        for path in self._packages:
            visit(path)
        return scripts

    def _dependencies(self, path: str) -> dict[str, object]:
        tables = (self._packages[path].get(field) for field in DEPENDENCY_FIELDS)
        return {name: source for table in tables if isinstance(table, dict) for name, source in table.items()}

    def _folders_named_by(self, path: str) -> list[str]:
        sources = (source for source in self._dependencies(path).values() if isinstance(source, str))
        return [self._join(path, found[1]) for found in map(_FOLDER.fullmatch, sources) if found]

    @staticmethod
    def _join(folder: str, path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path))


def _workspace(base: "Snapshot") -> list[str]:
    listed = read_package(base).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    if block := re.search(
        r"(?m)^packages:(.*(?:\n[ \t#-].*|\n(?=\r?\n))*+)", text_of(base, "pnpm-workspace.yaml")
    ):
        listed = re.findall(r"[!\w.*@][^\s,'\"\]]*", re.sub(r"#.*", "", block[1]))
    patterns = (
        [one for one in listed if isinstance(one, str)][:_MOST_MEMBERS] if isinstance(listed, list) else []
    )
    wanted = [one for one in patterns if not one.startswith("!")]
    unwanted = [one[1:] for one in patterns if one.startswith("!")]
    folders = (posixpath.dirname(path) for path in sorted(base.files) if path.endswith("/package.json"))
    return [
        folder
        for folder in folders
        if "node_modules" not in folder.split("/")
        and any(_matches(folder, one) for one in wanted)
        and not any(_matches(folder, one) for one in unwanted)
    ]


def _matches(folder: str, pattern: str) -> bool:
    pattern = posixpath.normpath(pattern[:200])
    if "**" not in pattern:
        return folder.count("/") == pattern.count("/") and fnmatchcase(folder, pattern)
    return any(fnmatchcase(path, pattern) for path in (folder, f"{folder}/", f"/{folder}/", f"/{folder}"))
