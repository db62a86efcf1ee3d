"""A store takes one fetch at a time, so runs that ask together share one, and other questions to git too."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Answer = TypeVar("Answer")


@dataclass
class Fetch:
    lock: threading.Lock = field(default_factory=threading.Lock)
    began: float = float("-inf")
    answer: Any = None


# An entry lasts only while a run waits for it.
fetches: WeakValueDictionary[Hashable, Fetch] = WeakValueDictionary()
registering = threading.Lock()


def fetch_together(key: Hashable, fetch: Callable[[], Answer]) -> Answer:
    """Shares only a fetch that began after this call did, so no run starts from a stale commit."""
    asked = time.monotonic()
    with registering:
        latest = fetches.setdefault(key, Fetch())
    with latest.lock:
        if latest.began <= asked:
            began = time.monotonic()
            latest.answer, latest.began = fetch(), began
        answer: Answer = latest.answer
        return answer
