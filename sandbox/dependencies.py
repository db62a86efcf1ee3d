"""Reads what the install of a change's dependencies gave back, as untrusted input."""

import io
import posixpath
import re
import tarfile
from collections.abc import Sequence
from typing import TYPE_CHECKING

from policy import Redactor
from sandbox.errors import InstallError
from sandbox.output import clean
from sandbox.results import DependencyChange
from sandbox.workspace import FileEdit

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MOST_CHANGES = 200
_MOST_LINES = 50_000
_MOST_LOCKS = 20
_MOST_NAMED = 10
_HOST = re.compile(rb"""https?://([^/\s"'<>]{1,300})""")
_PUBLIC_HOSTS = {
    b"pypi.org",
    b"files.pythonhosted.org",
    b"registry.npmjs.org",
    b"registry.yarnpkg.com",
    b"index.crates.io",
    b"github.com",
}
# npm's lock files also link to the pages of each package's authors.
_DOWNLOADS_ONLY = re.compile(rb'(?m)^\s*"?(?:resolved|resolution|tarball)\b.*')
_NODE_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock")


def lock_edits(archive: bytes, folder: str, base: "Snapshot", tree: "Snapshot") -> tuple[FileEdit, ...]:
    """The lock files in which `tree` differs from the archive. One that it has deleted stays deleted."""
    edits = []
    for name, content in _members(archive).items():
        path = posixpath.normpath(posixpath.join(folder, name))
        if path not in tree.files or content == tree.read(path):
            continue
        if strangers := _hosts(path, content) - _hosts(path, base.read(path) or b"") - _PUBLIC_HOSTS:
            host = min(strangers).rpartition(b"@")[2].decode(errors="replace")
            raise InstallError(
                f"{path} could not be brought up to date: it would name {host}, which the project does not "
                "use. Add the dependency to the base first, then run the task again."
            )
        edits.append(FileEdit(path, tree.files[path].mode, content))
    return tuple(edits)


def version_changes(report: bytes, redactor: Redactor) -> tuple[DependencyChange, ...]:
    found: dict[str, dict[str, set[str]]] = {}
    for line in report.decode(errors="replace").split("\n", _MOST_LINES)[:_MOST_LINES]:
        match line.split(maxsplit=3):
            case ["before" | "after" as side, name, version]:
                found.setdefault(name, {"before": set(), "after": set()})[side].add(version)
    differing = sorted(name for name, sides in found.items() if sides["before"] != sides["after"])
    return tuple(
        DependencyChange(
            name=clean(name, redactor, 100),
            **{side: clean(", ".join(sorted(v)), redactor, 100) for side, v in found[name].items()},
        )
        for name in differing[:_MOST_CHANGES]
    )


def describe(changes: Sequence[DependencyChange]) -> tuple[str, ...]:
    if not changes:
        return ()
    named = [f"{c.name} {c.before or 'absent'} -> {c.after or 'absent'}" for c in changes[:_MOST_NAMED]]
    more = f" and {len(changes) - _MOST_NAMED} more" if len(changes) > _MOST_NAMED else ""
    return (f"This tree was tested with its own dependencies: {', '.join(named)}{more}.",)


def _members(archive: bytes) -> dict[str, bytes]:
    members: dict[str, bytes] = {}
    if not archive:
        return members
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
            for _, member in zip(range(_MOST_LOCKS), tar, strict=False):
                if member.isfile() and member.size <= len(archive) and (file := tar.extractfile(member)):
                    members[member.name] = file.read()
    except tarfile.TarError:
        raise InstallError("The updated lock files came back unreadable. Run it again.") from None
    return members


def _hosts(path: str, content: bytes) -> set[bytes]:
    if posixpath.basename(path) in _NODE_LOCKS:
        content = b"\n".join(_DOWNLOADS_ONLY.findall(content))
    # A comment at the top may link to the tool that wrote the file.
    return set(_HOST.findall(re.sub(rb"(?m)^#.*", b"", content)))
