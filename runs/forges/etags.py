"""Remembers GitHub's answers by their ETags: a "not modified" does not count against its hourly limit.

The forge is still asked each time, with the token, so nothing stale or forbidden is served from here.
"""

import threading
import zlib
from collections import OrderedDict
from dataclasses import dataclass

from runs.forges.api import Answer

MOST_BYTES = 32 * 2**20
# For its address and headers.
BYTES_BESIDES = 1000


@dataclass(frozen=True)
class Known:
    etag: str
    link: str
    packed: bytes

    @property
    def size(self) -> int:
        return len(self.packed) + BYTES_BESIDES

    def answer(self) -> Answer:
        return Answer.parse(200, {"link": self.link} if self.link else {}, zlib.decompress(self.packed))


class KnownAnswers:
    """Those that were not asked for longest are forgotten first."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, Known] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, address: str) -> Known | None:
        with self._lock:
            if address in self._known:
                self._known.move_to_end(address)
            return self._known.get(address)

    def keep(self, address: str, answer: Answer, body: str) -> None:
        known = Known(answer.headers["etag"], answer.headers.get("link", ""), zlib.compress(body.encode()))
        with self._lock:
            if earlier := self._known.pop(address, None):
                self._size -= earlier.size
            self._known[address] = known
            self._size += known.size
            while self._size > MOST_BYTES:
                self._size -= self._known.popitem(last=False)[1].size


known_answers = KnownAnswers()
