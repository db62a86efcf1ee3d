"""Puts Debian's packages on top of an image.

They are never unpacked inside a container: where Docker's storage is slow, as fuse-overlayfs is, writing
them there and comparing the result with the base takes several times as long as all the rest.
"""

import hashlib
import io
import json
import os
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from docker import APIClient

from sandbox.drivers.debian import BUILD_SECONDS, PROXY_VARIABLES, Layer

_CHUNK_BYTES = 1024 * 1024
_LEFT_OUT = re.compile(r"\.$|usr/share/(man|go-.+/test)(/|$)")
# In Debian 12 these are links into /usr, which a layer's folder of the same name would hide.
_MOVED_TO_USR = re.compile(r"(s?bin|lib(32|64|x32)?)(/|$)")
_PACKED = "layer.tar"


def merge(packages: IO[bytes], layer: Layer, target: Path) -> None:
    """Makes one tar of the packages' own, which follow each other in `packages`."""
    seen = set()
    with (
        tarfile.open(fileobj=packages, mode="r:", ignore_zeros=True) as given,
        tarfile.open(target, "w", format=tarfile.GNU_FORMAT) as merged,
    ):
        for member in given:
            member.name = _placed(member.name)
            if member.name in seen or _LEFT_OUT.match(member.name):
                continue
            seen.add(member.name)
            if member.islnk():
                member.linkname = _placed(member.linkname)
            merged.addfile(member, given.extractfile(member) if member.isreg() else None)
            if str((path := PurePosixPath("/", member.name)).parent) == layer.programs:
                link = tarfile.TarInfo(f"usr/local/bin/{path.name}")
                link.type, link.linkname = tarfile.SYMTYPE, str(path)
                merged.addfile(link)


def add(api: APIClient, base: str, packed: Path, name: str) -> str:
    """Returns why it failed, or nothing."""
    return _load(api, base, packed, name) and _build(api, base, packed, name)


def build_from_dockerfile(api: APIClient, layer: Layer, base: str) -> str:
    """Returns why it failed, or nothing."""
    proxies = {name: os.environ[name] for name in PROXY_VARIABLES if name in os.environ}
    file = io.BytesIO(layer.dockerfile(base))
    return _failure(
        api.build(fileobj=file, tag=layer.image, rm=True, forcerm=True, buildargs=proxies, decode=True)
    )


def _load(api: APIClient, base: str, packed: Path, name: str) -> str:
    """Docker does not ask for layers that it has, unless containerd keeps its images."""
    found = api.inspect_image(base)  # type: ignore[no-untyped-call]
    below = found["RootFS"]["Layers"]
    with packed.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    config = {
        "architecture": found["Architecture"],
        "os": found["Os"],
        "created": datetime.now(UTC).isoformat(),
        "config": found["Config"],
        "rootfs": {"type": "layers", "diff_ids": [*below, f"sha256:{digest}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": [*below, _PACKED]}]
    files = {"config.json": json.dumps(config), "manifest.json": json.dumps(manifest)}
    # The client's own load_image gives up after a minute, which a slow disk can need.
    url = f"{api.base_url}/v{api.api_version}/images/load"
    answer = api.post(url, params={"quiet": 1}, data=_archive(files, packed), timeout=BUILD_SECONDS)
    return (
        _failure(map(json.loads, answer.text.splitlines())) if answer.ok else f"Status {answer.status_code}."
    )


def _build(api: APIClient, base: str, packed: Path, name: str) -> str:
    context: Any = _archive({"Dockerfile": f"FROM {base}\nADD {_PACKED} /\n"}, packed)
    return _failure(
        api.build(fileobj=context, custom_context=True, tag=name, rm=True, forcerm=True, decode=True)
    )


def _failure(events: Iterable[Mapping[str, Any]]) -> str:
    return next((str(event["error"]) for event in events if "error" in event), "")


def _placed(name: str) -> str:
    name = name.removeprefix("./")
    return f"usr/{name}" if _MOVED_TO_USR.match(name) else name


def _archive(files: Mapping[str, str], packed: Path) -> Iterator[bytes]:
    def header(name: str, size: int) -> bytes:
        member = tarfile.TarInfo(name)
        member.size = size
        return member.tobuf()

    for name, text in files.items():
        content = text.encode()
        yield header(name, len(content)) + content + bytes(-len(content) % tarfile.BLOCKSIZE)
    yield header(_PACKED, packed.stat().st_size)
    with packed.open("rb") as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    yield bytes(2 * tarfile.BLOCKSIZE)
