"""Files of a git store as a tar stream.

A run sends much the same files to five containers, and the next run again. Inflating them and making their
headers costs far more than reading them, so a large tar's members are kept in one unnamed file.
"""

import os
import tarfile
import tempfile
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sandbox.workspace.entries import EXECUTABLE_MODE, SYMLINK_MODE, TreeEntry
from sandbox.workspace.objects import stream_objects
from sandbox.workspace.runner import Git
from sandbox.workspace.trees import encode_path

FEWEST_SPOOLED = 100
SPOOL_BYTES = 512 * 1024 * 1024
_MOST_SPOOLS = 4
_CHUNK = 1024 * 1024
_BLOCK = tarfile.BLOCKSIZE
_END = bytes(2 * _BLOCK)
_MTIME, _CHECKSUM = slice(136, 147), slice(148, 154)


def tar_bytes(entries: Iterable[TreeEntry]) -> int:
    return sum(_head_bytes(entry) + _body_bytes(entry) for entry in entries) + len(_END)


def tar(git: Git, entries: Iterable[TreeEntry], mtime: int) -> Generator[bytes, None, None]:
    # Links come last, so no file can be unpacked through one, even where names ignore case.
    ordered = sorted(entries, key=lambda entry: (entry.mode == SYMLINK_MODE, entry.path))
    if len(ordered) >= FEWEST_SPOOLED and (spool := _spool_with(git, ordered)):
        yield from spool.read(ordered, mtime)
    else:
        yield from _from_git(git, ordered, mtime)
    yield _END


def _from_git(git: Git, entries: Sequence[TreeEntry], mtime: int) -> Generator[bytes, None, None]:
    if not entries:
        return
    pending = bytearray()
    with closing(stream_objects(git, [entry.blob for entry in entries])) as contents:
        for entry, pieces in zip(entries, contents, strict=True):
            for piece in _member(entry, pieces, mtime):
                pending += piece
                if len(pending) >= _CHUNK:
                    yield bytes(pending)
                    pending.clear()
    yield bytes(pending)


def _member(entry: TreeEntry, pieces: Iterator[bytes], mtime: int) -> Iterator[bytes]:
    info = tarfile.TarInfo(entry.path)
    info.mtime = mtime
    if entry.mode == SYMLINK_MODE:
        info.type, info.mode = tarfile.SYMTYPE, 0o777
        # A NUL ends the target. The padding keeps the member as long as `tar_bytes` says.
        target = b"".join(pieces).partition(b"\0")[0].ljust(entry.size, b"\0")
        info.linkname = target.decode(errors="surrogateescape")
    else:
        info.size, info.mode = entry.size, 0o755 if entry.mode == EXECUTABLE_MODE else 0o644
    # The GNU format keeps a name's bytes whatever the locale of the tar that unpacks it.
    yield info.tobuf(tarfile.GNU_FORMAT, "utf-8", "surrogateescape")
    yield from pieces
    yield bytes(-info.size % _BLOCK)


def _head_bytes(entry: TreeEntry) -> int:
    """A name or a link's target that is too long for the header comes in blocks before it."""
    lengths = len(encode_path(entry.path)), entry.size if entry.mode == SYMLINK_MODE else 0
    if max(lengths) <= tarfile.LENGTH_NAME:
        return _BLOCK
    return _BLOCK + sum(_BLOCK + _padded(length + 1) for length in lengths if length > tarfile.LENGTH_NAME)


def _body_bytes(entry: TreeEntry) -> int:
    return 0 if entry.mode == SYMLINK_MODE else _padded(entry.size)


def _padded(size: int) -> int:
    return size + -size % _BLOCK


class _Place(NamedTuple):
    start: int
    header: int
    end: int


class _Spool:
    """Members with a time of zero, only ever added to. It lasts as long as anyone reads it."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._file = tempfile.TemporaryFile(dir=git.directory)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[TreeEntry, _Place] = {}
        self._size = 0
        self._adding = threading.Lock()

    def add(self, entries: Sequence[TreeEntry]) -> bool:
        """False if they do not fit."""
        with self._adding:
            missing = [entry for entry in entries if entry not in self._places]
            if self._size + tar_bytes(missing) > SPOOL_BYTES:
                return False
            self._file.seek(self._size)
            with closing(_from_git(self._git, missing, 0)) as chunks:
                self._file.writelines(chunks)
            self._file.flush()
            for entry in missing:
                start, body = self._size, self._size + _head_bytes(entry)
                self._size = body + _body_bytes(entry)
                self._places[entry] = _Place(start, body - _BLOCK, self._size)
            return True

    def read(self, entries: Sequence[TreeEntry], mtime: int) -> Iterator[bytes]:
        start, end, headers = 0, 0, list[int]()
        for place in map(self._places.__getitem__, entries):
            if place.start != end or end - start >= _CHUNK:
                yield from self._stretch(start, end, headers, mtime)
                start, headers = place.start, []
            headers.append(place.header)
            end = place.end
        yield from self._stretch(start, end, headers, mtime)

    def _stretch(self, start: int, end: int, headers: list[int], mtime: int) -> Iterator[bytes]:
        if not headers:
            return
        descriptor, stamp = self._file.fileno(), b"%011o" % mtime
        added = sum(stamp) - sum(b"0" * len(stamp))
        # The last member may be huge, so its content is read piece by piece.
        body = headers[-1] + _BLOCK
        data = bytearray(os.pread(descriptor, body - start, start))
        for header in headers:
            block = data[header - start : header - start + _BLOCK]
            block[_MTIME], block[_CHECKSUM] = stamp, b"%06o" % (int(block[_CHECKSUM], 8) + added)
            data[header - start : header - start + _BLOCK] = block
        yield bytes(data)
        for offset in range(body, end, _CHUNK):
            yield os.pread(descriptor, min(_CHUNK, end - offset), offset)


# By store, the least recently used first.
_spools: dict[Path | None, _Spool] = {}
_spools_lock = threading.Lock()


def _spool_with(git: Git, entries: Sequence[TreeEntry]) -> _Spool | None:
    """None if they are too large, or the disk is full: then git is read each time."""
    with suppress(OSError):
        with _spools_lock:
            spool = _spools.pop(git.directory) if git.directory in _spools else _Spool(git)
            _spools[git.directory] = spool
            while len(_spools) > _MOST_SPOOLS:
                del _spools[next(iter(_spools))]
        if spool.add(entries):
            return spool
    with _spools_lock:
        _spools.pop(git.directory, None)
    return None
