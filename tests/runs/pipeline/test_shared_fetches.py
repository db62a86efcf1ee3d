import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

from runs.pipeline import shared_fetches
from runs.pipeline.shared_fetches import fetch_together
from tests.support.waiting import wait_until


def test_runs_that_ask_during_a_fetch_share_the_next_one(monkeypatch):
    ticks, commits, go = [], count(1), threading.Event()
    monkeypatch.setattr(
        shared_fetches, "time", SimpleNamespace(monotonic=lambda: ticks.append(0) or len(ticks))
    )

    def fetch():
        assert go.wait(60)
        return next(commits)

    with ThreadPoolExecutor(4) as threads:
        first = threads.submit(fetch_together, "main", fetch)
        wait_until(lambda: len(ticks) == 2, "the first fetch to begin")
        later = [threads.submit(fetch_together, "main", fetch) for _ in range(3)]
        wait_until(lambda: len(ticks) == 5, "the others to ask")
        assert fetch_together("another branch", lambda: "its own") == "its own"
        go.set()
    assert [each.result() for each in (first, *later)] == [1, 2, 2, 2]
    assert fetch_together("main", fetch) == 3
