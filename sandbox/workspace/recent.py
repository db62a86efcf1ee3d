"""Small results that an object id fixes for good, kept for all runs: starting git holds up every one."""

import threading
from collections.abc import Hashable

MOST_BYTES = 8 * 1024 * 1024
LARGEST = 64 * 1024
# For the key, so that empty results are bounded too.
_OVERHEAD = 512


class Recent:
    def __init__(self) -> None:
        self._kept: dict[Hashable, bytes] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> bytes | None:
        with self._lock:
            if (content := self._kept.pop(key, None)) is not None:
                self._kept[key] = content
            return content

    def keep(self, key: Hashable, content: bytes) -> None:
        with self._lock:
            if len(content) > LARGEST or key in self._kept:
                return
            self._kept[key] = content
            self._bytes += len(content) + _OVERHEAD
            while self._bytes > MOST_BYTES:
                self._bytes -= len(self._kept.pop(next(iter(self._kept)))) + _OVERHEAD


# Each key begins with its store's folder, so that no repository is answered from another's.
recent = Recent()
