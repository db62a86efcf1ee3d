"""Runs from task to pull request through three workers, which are killed at random and replaced."""

import random
import threading
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.scale.figures import Figure
from benchmarks.scale.paced_model import FILES, TURNS, paced_model, task
from tests.support.cluster import Cluster
from tests.support.github_server import GitHubServer
from tests.support.installation import ApiClient
from tests.support.servers import PostgresServer, RedisServer

WORKERS = 3
REPOSITORIES = [f"acme/calc-{number}" for number in range(5)]
SECONDS_BETWEEN_KILLS = (5, 25)
SETTINGS = {"FORGEAI_LEASE_SECONDS": 15, "FORGEAI_WRITES_PER_MINUTE": 0}
# PostgreSQL's default, less those it keeps for a superuser.
CONNECTIONS = 97
# Each conversation also has an opening.
STORED_TURNS = 2 * TURNS + 3


def kills(folder: Path, flags: Namespace) -> Iterator[Figure]:
    count, over = flags.runs or 500, threading.Event()
    with (
        paced_model(folder) as model,
        GitHubServer(folder / "github") as github,
        PostgresServer() as postgres,
        RedisServer() as redis,
        Cluster(
            folder,
            postgres.create_database(),
            redis.url,
            model.environment | github.environment() | SETTINGS,
            workers=WORKERS,
        ) as cluster,
        ThreadPoolExecutor(1) as killer,
    ):
        api = cluster.add_user("timer", "admin")
        sources = [github.create_repository(name, FILES) for name in REPOSITORIES]
        ids = [api.post("/repos", json={"source": each}).raise_for_status().json()["id"] for each in sources]
        for each in ids:
            # The runs edit the same files, and nobody merges.
            api.patch(
                f"/repos/{each}/automation/coordination", json={"overlap_queue": False}
            ).raise_for_status()
        began = time.monotonic()
        killing = killer.submit(kill_at_random, cluster, random.Random(flags.seed), over)
        try:
            for number in range(count):
                post = {"repo_id": ids[number % len(ids)], "task": task(number)}
                api.post("/runs", json=post).raise_for_status()
            connections = approve_all(cluster, api, began + 60 * flags.minutes)
        finally:
            over.set()
        seconds, interrupted = time.monotonic() - began, killing.result()
        runs = cluster.query(
            """SELECT r.id, r.task, r.state, v.branch, v.commit,
                (SELECT count(*) FROM core_revision WHERE run_id = r.id),
                (SELECT count(*) FROM core_turn WHERE run_id = r.id), r.reason
            FROM core_run r LEFT JOIN core_revision v ON v.id = r.revision_id"""
        )
        pulls = Counter(pull["head"]["ref"] for name in REPOSITORIES for pull in github.pulls(name))
        refs = {ref: commit for name in REPOSITORIES for ref, commit in github.refs(name).items()}
        calls = {task(case): made for case, made in model.calls_by_case().items()}
    for (state, reason), stuck in Counter((run[2], run[7]) for run in runs if run[2] != "completed").items():
        print(f"{stuck} {state}: {reason}")
    repeated = {run[0]: max(calls.get(run[1], 0) - TURNS, 0) for run in runs}
    yield Figure(f"Seconds for {count} runs", seconds)
    yield Figure("Workers killed", len(cluster.workers) - WORKERS)
    yield Figure("Runs that a kill hit", len(interrupted))
    yield Figure("Not one run was hit, so nothing is shown", int(not interrupted), 0)
    yield Figure("Runs not completed", count - sum(run[2] == "completed" for run in runs), 0)
    yield Figure("Runs without exactly one revision", sum(run[5] != 1 for run in runs), 0)
    yield Figure("Runs without exactly one pull request", sum(pulls[run[3]] != 1 for run in runs), 0)
    yield Figure("Pull requests beyond one a run", max(pulls.total() - count, 0), 0)
    yield Figure(
        "Branches not at the approved commit",
        sum(refs.get(f"refs/heads/{run[3]}") != run[4] for run in runs),
        0,
    )
    yield Figure("Runs with a turn lost or stored twice", sum(run[6] != STORED_TURNS for run in runs), 0)
    yield Figure("Model calls repeated", sum(repeated.values()))
    too_often = sum(calls > interrupted[run] for run, calls in repeated.items())
    yield Figure("Runs that repeated more calls than they lost workers", too_often, 0)
    yield Figure("PostgreSQL connections, at the most", connections, CONNECTIONS)


def kill_at_random(cluster: Cluster, chance: random.Random, over: threading.Event) -> Counter[int]:
    """Returns how often each run lost its worker."""
    interrupted: Counter[int] = Counter()
    while not over.wait(chance.uniform(*SECONDS_BETWEEN_KILLS)):
        worker = chance.choice(cluster.living_workers)
        worker.kill()
        held = cluster.query("SELECT id FROM core_run WHERE held_by = %s AND lease != ''", [worker.name])
        interrupted.update(run for (run,) in held)
        cluster.add_worker()
    return interrupted


def approve_all(cluster: Cluster, api: ApiClient, deadline: float) -> int:
    """Until no run can go on. Returns the most connections that the database was seen to have."""
    most = 0
    while time.monotonic() < deadline:
        [(now,)] = cluster.query(
            "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        )
        most = max(most, now)
        open_runs = cluster.query(
            """SELECT r.id, state, v.commit FROM core_run r LEFT JOIN core_revision v ON v.id = revision_id
            WHERE state NOT IN ('completed', 'failed') AND (state != 'paused' OR resume_at IS NOT NULL)"""
        )
        if not open_runs:
            break
        for run, state, commit in open_runs:
            if state == "awaiting_publish_approval":
                approval = {"commit": commit, "override_reason": "It has no tests."}
                api.post(f"/runs/{run}/approve", json=approval).raise_for_status()
        time.sleep(1)
    return most
