"""Many runs at once on one worker, against one run alone."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.scale.figures import Figure, cpu_seconds, resident_mb
from benchmarks.scale.paced_model import FILES, TURNS, paced_model, task
from tests.support.cluster import Cluster
from tests.support.installation import Installation
from tests.support.repositories import make_repository
from tests.support.servers import PostgresServer, RedisServer

AWAITING = "awaiting_publish_approval"
RESTING = f"'{AWAITING}', 'completed', 'failed', 'paused'"
LONGEST_SECONDS = 400


@dataclass(frozen=True)
class Batch:
    # For each run that came to a person: when it began to plan, and when its review had ended.
    spans: list[tuple[float, float]]
    peak_mb: float
    own_cpu: float
    git_cpu: float

    @property
    def seconds(self) -> float:
        return max(end for _, end in self.spans) - min(start for start, _ in self.spans)

    @property
    def most_at_once(self) -> int:
        return max(sum(start <= at < end for start, end in self.spans) for at, _ in self.spans)


class Bench:
    def __init__(self, forgeai: Installation, worker: int, folder: Path) -> None:
        self.forgeai, self.worker = forgeai, worker
        self.api = forgeai.add_user("timer", "admin")
        source = str(make_repository(folder / "calc.git", FILES, bare=True))
        self.repository = self.api.post("/repos", json={"source": source}).raise_for_status().json()["id"]

    def run(self, count: int) -> Batch:
        before, peak, deadline = cpu_seconds(self.worker), 0.0, time.monotonic() + LONGEST_SECONDS
        posts = [{"repo_id": self.repository, "task": task(number)} for number in range(count)]
        ids = [self.api.post("/runs", json=post).raise_for_status().json()["id"] for post in posts]
        while self.forgeai.query(f"SELECT 1 FROM core_run WHERE state NOT IN ({RESTING}) LIMIT 1"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The runs did not end:\n{self.forgeai.output()[-5000:]}")
            peak = max(peak, resident_mb(self.worker))
            time.sleep(1)
        own, git = (after - earlier for after, earlier in zip(cpu_seconds(self.worker), before, strict=True))
        return Batch([span for number in ids if (span := self.span_of(number))], peak, own, git)

    def span_of(self, number: int) -> tuple[float, float] | None:
        events: list[dict[str, Any]] = (
            self.api.get(f"/runs/{number}/events").raise_for_status().json()["items"]
        )
        if failed := [event for event in events if event["data"].get("is_error")]:
            raise RuntimeError(f"A scripted step failed, so its time means nothing: {failed[0]}")
        at = {event["data"].get("state"): datetime.fromisoformat(event["at"]).timestamp() for event in events}
        return (at["planning"], at[AWAITING]) if AWAITING in at else None


def crowd(folder: Path, flags: Namespace) -> Iterator[Figure]:
    count = flags.runs or 50
    with ExitStack() as stack:
        model = stack.enter_context(paced_model(folder))
        environment = {**model.environment, "FORGEAI_LOCAL_REPO_ROOTS": folder}
        if flags.sqlite:
            forgeai = stack.enter_context(Installation(folder, environment))
            worker = forgeai.worker_pid()
        else:
            database, redis = stack.enter_context(PostgresServer()), stack.enter_context(RedisServer())
            forgeai = Cluster(folder, database.create_database(), redis.url, environment, workers=1)
            worker = stack.enter_context(forgeai).workers[0].process.pid
        bench = Bench(forgeai, worker, folder)
        idle_mb = resident_mb(worker)
        # The first run loads what the worker loads late, which would flatter the ratio.
        bench.run(1)
        one, many = bench.run(1), bench.run(count)
    yield Figure("Runs that did not come to a person", count - len(many.spans), 0)
    yield Figure("Runs that were not under way with the others", count - many.most_at_once, 0)
    yield Figure("One run, seconds", one.seconds)
    yield Figure(f"{count} runs, seconds from the first's plan to the last's review", many.seconds)
    yield Figure("The median of them, seconds", median(end - start for start, end in many.spans))
    yield Figure(f"{count} runs against one", many.seconds / one.seconds, 1.25)
    yield Figure("The idle worker, MB", idle_mb)
    yield Figure("Each run over the idle worker, MB", (many.peak_mb - idle_mb) / count, 5)
    yield Figure("The worker's CPU for each turn, ms", 1000 * many.own_cpu / count / TURNS)
    yield Figure("git's CPU for each turn, ms", 1000 * many.git_cpu / count / TURNS)


def embedded(folder: Path, flags: Namespace) -> Iterator[Figure]:
    count = flags.runs or 10
    with (
        paced_model(folder) as model,
        Installation(folder, {**model.environment, "FORGEAI_LOCAL_REPO_ROOTS": folder}) as forgeai,
    ):
        many = Bench(forgeai, forgeai.worker_pid(), folder).run(count)
        locked = forgeai.output().count("database is locked")
    yield Figure("Runs that did not come to a person", count - len(many.spans), 0)
    yield Figure("Runs that were not under way with the others", count - many.most_at_once, 0)
    yield Figure('"database is locked" in the log', locked, 0)
    yield Figure(f"{count} runs on SQLite, seconds", many.seconds)
