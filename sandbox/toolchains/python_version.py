"""The version that a build would read from git."""

import re
from typing import TYPE_CHECKING

from packaging.version import InvalidVersion, Version

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_UNTAGGED = "0.1.dev0"


def version_for(version_tag: tuple[str, int] | None, base: "Snapshot") -> str:
    """As setuptools-scm counts: past a tag, a development release of the next version."""
    tag, distance = version_tag or ("", 0)
    version = _parse(tag)
    if version is None:
        # An unpacked source package states its version.
        stated = re.search(rb"^Version: (\S+)", (base.read("PKG-INFO") or b"")[:4096], re.MULTILINE)
        return str((stated and _parse(stated[1].decode(errors="replace"))) or _UNTAGGED)
    if distance == 0:
        return version.public
    last = version.public.partition(".dev")[0]
    following = last if version.is_devrelease else re.sub(r"\d+$", lambda n: str(int(n[0]) + 1), last)
    return f"{following}.dev{distance}"


def _parse(text: str) -> Version | None:
    found = re.search(r"(?:^|[-_/])v?(\d+(?:\.\d+)*[\w.+-]*)$", text[:200], re.IGNORECASE)
    try:
        return Version(found[1]) if found else None
    except InvalidVersion:
        return None
