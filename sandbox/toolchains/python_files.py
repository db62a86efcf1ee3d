"""A Python project's files, read without running any of them.

They are untrusted: one that is too large or malformed counts as empty, and the install then says why.
"""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from packaging.requirements import InvalidRequirement, Requirement

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

LARGEST_LOCK = 16 * 1024 * 1024
MOST_FILES = 100
_LARGEST_FILE = 1024 * 1024
_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[ =]*(\S+)")


class Files:
    """Paths are from the project's folder, and may lead to the rest of the repository with `..`."""

    def __init__(self, repository: "Snapshot", folder: str) -> None:
        self.repository = repository
        self.folder = folder
        self._texts: dict[str, str] = {}

    def __contains__(self, path: str) -> bool:
        return self.from_root(path) in self.repository.files

    def from_root(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, path))

    def from_project(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def blob(self, path: str) -> str:
        entry = self.repository.files.get(self.from_root(path))
        return entry.blob if entry else ""

    def text(self, path: str, largest: int = _LARGEST_FILE) -> str:
        path = self.from_root(path)
        entry = self.repository.files.get(path)
        if entry is None or entry.size > largest:
            return ""
        if path not in self._texts:
            content = self.repository.read(path) or b""
            # PowerShell's `pip freeze >` writes UTF-16.
            encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
            self._texts[path] = content.decode(encoding, errors="replace")
        return self._texts[path]

    def toml(self, path: str, largest: int = _LARGEST_FILE) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(path, largest))
        except (ValueError, RecursionError):
            return {}

    def ini(self, path: str) -> configparser.RawConfigParser:
        parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
        try:
            parser.read_string(self.text(path))
        except configparser.Error:
            return configparser.RawConfigParser()
        return parser


@dataclass
class RequirementFiles:
    """Files in pip's format, with all that they include. Lines come without comments and hashes."""

    paths: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    hashed: bool = False

    @classmethod
    def read(cls, files: Files, paths: Iterable[str]) -> "RequirementFiles":
        found = cls()
        waiting = [(posixpath.normpath(path), False) for path in paths]
        for path, constrains in waiting:
            if path in found.paths or path not in files or len(found.paths) >= MOST_FILES:
                continue
            found.paths.append(path)
            for raw in re.sub(r"\\\r?\n", " ", files.text(path)).splitlines():
                line, hashes = re.subn(r"\s--hash[= ]\S+", "", re.sub(r"(^|\s)#.*", "", raw))
                found.hashed |= bool(hashes)
                line, include = line.strip(), _INCLUDE.fullmatch(line.strip())
                if include and (target := beside(path, include[2])) in files:
                    waiting.append((target, constrains or include[1] in ("-c", "--constraint")))
                elif line:
                    (found.constraints if constrains else found.lines).append(line)
        return found


def beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def parse(text: object) -> Requirement | None:
    try:
        return Requirement(text) if isinstance(text, str) and len(text) < 2000 and "\0" not in text else None
    except (InvalidRequirement, RecursionError):
        return None


def strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document


def unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
