"""Reads and writes many git objects with one process."""

import hashlib
import re
import struct
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from sandbox.workspace.errors import WorkspaceError
from sandbox.workspace.recent import recent
from sandbox.workspace.runner import Git

_OBJECT_ID = re.compile(r"[0-9a-f]{40}")
_PACK_TYPES = {"tree": 2, "blob": 3}
_STREAM_SECONDS = 900  # the reader sets the pace


def is_object_id(text: str) -> bool:
    return bool(_OBJECT_ID.fullmatch(text))


def checked_id(text: str) -> str:
    """Only full ids reach git, which would read other text as an option or an expression."""
    if not is_object_id(text):
        raise WorkspaceError(f"{text[:80]!r} is not a git object id. Give all 40 hexadecimal digits.")
    return text


def id_of(kind: str, content: bytes) -> str:
    return hashlib.sha1(f"{kind} {len(content)}\0".encode() + content, usedforsecurity=False).hexdigest()


def missing_object(object_id: str) -> WorkspaceError:
    return WorkspaceError(f"The git store does not have {object_id}. Fetch the repository again.")


def stream_objects(git: Git, ids: Sequence[str]) -> Generator[Iterator[bytes], None, None]:
    """Each object's content in pieces, in order. Use one up before taking the next."""
    request = "".join(f"{checked_id(object_id)}\n" for object_id in ids).encode()
    with closing(
        git.stream("cat-file", "--batch", "--buffer", stdin=request, timeout=_STREAM_SECONDS)
    ) as out:
        reader = _Reader(out)
        for object_id in ids:
            header = reader.line().split()
            if len(header) != 3:
                raise missing_object(object_id)
            yield reader.pieces(int(header[2]))
            reader.line()
        for _ in out:  # let git end by itself
            pass


def read_objects(git: Git, ids: Sequence[str]) -> Iterator[bytes]:
    return (b"".join(pieces) for pieces in stream_objects(git, ids)) if ids else iter(())


def read_trees(git: Git, ids: Sequence[str]) -> list[bytes]:
    """Each edit reads the folders that the last one wrote."""
    known = {tree: raw for tree in ids if (raw := recent.get((git.directory, f"tree {tree}"))) is not None}
    unknown = [tree for tree in ids if tree not in known]
    for tree, raw in zip(unknown, read_objects(git, unknown), strict=True):
        recent.keep((git.directory, f"tree {tree}"), raw)
        known[tree] = raw
    return [known[tree] for tree in ids]


class _Reader:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._data = b""
        self._at = 0

    def line(self) -> bytes:
        while (end := self._data.find(b"\n", self._at)) < 0:
            self._fill()
        line, self._at = self._data[self._at : end], end + 1
        return line

    def pieces(self, size: int) -> Iterator[bytes]:
        while size:
            if self._at == len(self._data):
                self._fill()
            piece = self._data[self._at : self._at + size]
            self._at += len(piece)
            size -= len(piece)
            yield piece

    def _fill(self) -> None:
        if not (chunk := next(self._chunks, b"")):
            raise EOFError("git cat-file ended in the middle of an object")
        self._data, self._at = self._data[self._at :] + chunk, 0


class ObjectBatch:
    """New objects. Their ids are known at once, so a whole chain of trees goes to git as one pack."""

    def __init__(self) -> None:
        self._packed: dict[str, bytes] = {}
        self._contents: dict[str, bytes] = {}

    def add(self, kind: str, content: bytes) -> str:
        new_id = id_of(kind, content)
        self._packed[new_id] = _pack_header(kind, len(content)) + zlib.compress(content, 1)
        self._contents[f"{kind} {new_id}"] = content
        return new_id

    def write(self, git: Git) -> None:
        pack = struct.pack(">4sII", b"PACK", 2, len(self._packed)) + b"".join(self._packed.values())
        git.run("unpack-objects", "-q", stdin=pack + hashlib.sha1(pack, usedforsecurity=False).digest())
        for key, content in self._contents.items():
            recent.keep((git.directory, key), content)


def _pack_header(kind: str, size: int) -> bytes:
    header = bytearray([_PACK_TYPES[kind] << 4 | size & 0x0F])
    size >>= 4
    while size:
        header[-1] |= 0x80
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header)
