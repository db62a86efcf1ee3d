"""Reads and tidies uv.lock and poetry.lock."""

from __future__ import annotations

import importlib
import importlib.util
import re
from pathlib import Path
from typing import Any

PYPI = "https://pypi.org/simple"
_FILES = "https://files.pythonhosted.org/packages"
_FILE_ENTRY = re.compile(r'\{ url = "([^"]*/([^"/#?]+))[^"]*"[^{}]*\}')


def read_toml(path: Path) -> dict[str, Any]:
    """Empty if it is absent."""
    toml = importlib.import_module("tomllib" if importlib.util.find_spec("tomllib") else "pip._vendor.tomli")
    return dict(toml.loads(path.read_text("utf-8"))) if path.is_file() else {}


def pins(lock: dict[str, Any]) -> list[str]:
    """The versions of what comes from an index, as constraints."""
    packages = [
        package
        for package in lock.get("package", ())
        if "source" not in package
        or "registry" in package["source"]
        or package["source"].get("type") == "legacy"
    ]
    names = [package["name"] for package in packages]
    found = []
    for package in packages:
        pin = f"{package['name']}=={package['version']}"
        markers = package.get("resolution-markers") or package.get("markers") or []
        # Poetry gives one, or one for each group.
        markers = list(markers.values()) if isinstance(markers, dict) else markers
        markers = [markers] if isinstance(markers, str) else markers
        if names.count(package["name"]) == 1:
            found.append(pin)
        elif markers:
            found.append(f"{pin}; {' or '.join(f'({marker})' for marker in markers)}")
    return found


def without_mirror(new: str, old: str, mirror: str) -> str:
    """A uv.lock that was made through a mirror, as PyPI would have given it. Hashes still pin each file."""
    registry = re.compile(rf'registry = "{re.escape(mirror.rstrip("/"))}/?"')
    if not mirror or registry.search(old):
        return new
    known = {found[2]: found[0] for found in _FILE_ENTRY.finditer(old)}

    def public(entry: re.Match[str]) -> str:
        url, name = entry.groups()
        if name in known:
            return known[name]
        if hashed := re.search(r"/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[^/]+$", url):
            place = hashed[0]
        elif name.endswith(".whl"):
            # PyPI redirects from these to the file's real place.
            place = f"/{name.split('-')[-3]}/{name[0]}/{name.partition('-')[0]}/{name}"
        else:
            place = f"/source/{name[0]}/{name.rpartition('-')[0]}/{name}"
        return re.sub(r'url = "[^"]*"', lambda _: f'url = "{_FILES}{place}"', entry[0])

    blocks = [
        _FILE_ENTRY.sub(public, block)
        if re.search(rf"(?m)^source = \{{ {registry.pattern}", block)
        else block
        for block in new.split("[[package]]")
    ]
    return registry.sub(f'registry = "{PYPI}"', "[[package]]".join(blocks))
