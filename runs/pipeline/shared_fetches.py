"""A store takes one fetch at a time, so runs that start together share one."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary


@dataclass
class Fetch:
    lock: threading.Lock = field(default_factory=threading.Lock)
    began: float = float("-inf")
    commit: str = ""


# An entry lasts only while a run waits for it.
fetches: WeakValueDictionary[Hashable, Fetch] = WeakValueDictionary()
registering = threading.Lock()


def fetch_together(key: Hashable, fetch: Callable[[], str]) -> str:
    """Shares only a fetch that began after this call did, so no run starts from a stale commit."""
    asked = time.monotonic()
    with registering:
        latest = fetches.setdefault(key, Fetch())
    with latest.lock:
        if latest.began <= asked:
            began = time.monotonic()
            latest.commit, latest.began = fetch(), began
        return latest.commit
