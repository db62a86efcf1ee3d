"""What 200 open run pages cost other pages, on PostgreSQL: `python -m benchmarks.scale.live_pages`.

Rounds with the pages closed and open take turns. The runs write the same events in both, so the ratio is
the pages' own cost. It reads the web process's CPU time from /proc, so it needs Linux.
"""

import argparse
import http.client
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event as Flag
from pathlib import Path
from statistics import quantiles

from benchmarks.scale.live_pages_viewers import Viewer, view
from forgeai.cli.startup import start_django
from tests.support.cluster import Cluster
from tests.support.servers import PostgresServer, RedisServer

PAGES, RUNS, TARGET = 200, 50, 1.5
OTHER_PAGES = ("/", "/repos", "/runs/{run}", "/usage")
SETTLE_SECONDS, CATCH_UP_SECONDS = 6, 120
# Between one person's click and the next's, on average.
PAUSE_SECONDS = 0.1


@dataclass
class Figures:
    times: list[float] = field(default_factory=list)
    lags: list[float] = field(default_factory=list)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=10, help="of each half of a round")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        PostgresServer() as postgres,
        RedisServer() as redis,
        Cluster(Path(folder), postgres.create_database(), redis.url) as cluster,
    ):
        for name in [name for name in os.environ if name.startswith("FORGEAI_")]:
            del os.environ[name]
        os.environ |= cluster.variables() | {"FORGEAI_LOG_LEVEL": "error"}
        runs, cookies = populate()
        viewers = [Viewer(cluster.port, cookies[at], runs[at % RUNS]) for at in range(PAGES)]
        spawn = multiprocessing.get_context("spawn")
        (orders, theirs), busy = spawn.Pipe(), spawn.Event()
        helpers = [
            spawn.Process(target=view, args=(viewers, theirs)),
            spawn.Process(target=write_events, args=(runs[:RUNS], busy)),
        ]
        for helper in helpers:
            helper.start()
        theirs.close()
        try:
            bench = Bench(cluster, orders, cookies[-1], runs[-1])
            is_quick = bench.compare(busy, options.rounds, options.seconds)
            return 0 if bench.all_seen(viewers) and is_quick else 1
        finally:
            for helper in helpers:
                helper.kill()


def populate() -> tuple[list[int], list[str]]:
    """The runs, and a session for each page. The last of each is for the other pages."""
    start_django()
    from django.test import Client

    from runs.core.states import State
    from tests.support.runs import make_connected_repository, make_run, make_user

    repository = make_connected_repository()
    user = make_user("ann", "operator", repository)
    runs = [make_run(repository, user, State.CODING).pk for _ in range(RUNS + 1)]
    cookies = []
    for _ in range(PAGES + 1):
        (client := Client()).force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        cookies.append(f"sessionid={client.cookies['sessionid'].value}")
    return runs, cookies


def write_events(runs: list[int], busy: Flag) -> None:
    """A process. While `busy` is set, each run gets an event a second, as when its tests print."""
    start_django()
    from django.db import transaction

    from runs.core.events import add_event
    from runs.core.models import Event
    from runs.core.transitions import lock_run

    for number in itertools.count(1):
        for run_id in runs:
            busy.wait()
            due = time.monotonic() + 1 / len(runs)
            with transaction.atomic():
                add_event(lock_run(run_id), Event.Kind.PROGRESS, f"mark-{number}-at-{time.time():.3f}.")
            time.sleep(max(due - time.monotonic(), 0))


@dataclass
class Bench:
    cluster: Cluster
    orders: Connection
    cookie: str
    run: int

    def order(self, *, is_open: bool) -> tuple[int, list[float], list[list[int]]]:
        self.orders.send(is_open)
        return self.orders.recv()

    def compare(self, busy: Flag, rounds: int, seconds: float) -> bool:
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}. {PAGES} pages on {RUNS} runs.\n")
        self.print_idle_cost()
        print("| runs | closed: p95, ms | open: p95, ms | ratio | samples | event's lag: p95, s | |")
        print("|---|--:|--:|--:|--:|--:|---|")
        all_met = True
        for name in ("quiet", "an event a second each"):
            if name != "quiet":
                busy.set()
            closed, opened = Figures(), Figures()
            for is_open in (False, True) * rounds:
                self.measure(opened if is_open else closed, is_open, seconds)
            ratio = p95(opened.times) / p95(closed.times)
            all_met &= ratio <= TARGET
            lag = f"{p95(opened.lags):.1f}" if opened.lags else ""
            print(
                f"| {name} | {p95(closed.times):.0f} | {p95(opened.times):.0f} | {ratio:.2f} | "
                f"{len(opened.times)} | {lag} | {'met' if ratio <= TARGET else 'missed'} |",
                flush=True,
            )
        busy.clear()
        return all_met

    def print_idle_cost(self) -> None:
        self.order(is_open=True)
        time.sleep(SETTLE_SECONDS)
        self.order(is_open=True)
        before = self.web_cpu_seconds()
        # Long enough to include each page's full check of its session.
        time.sleep(20)
        polls, used = self.order(is_open=True)[0], self.web_cpu_seconds() - before
        print(f"An idle poll costs the web process {used / polls * 1000:.2f} ms of CPU ({polls:,} polls).\n")

    def web_cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.cluster.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def measure(self, figures: Figures, is_open: bool, seconds: float) -> None:
        self.order(is_open=is_open)
        time.sleep(SETTLE_SECONDS)
        self.order(is_open=is_open)
        client, until = http.client.HTTPConnection("127.0.0.1", self.cluster.port), time.monotonic() + seconds
        pages = itertools.cycle(OTHER_PAGES)
        while (started := time.monotonic()) < until:
            client.request("GET", next(pages).format(run=self.run), headers={"Cookie": self.cookie})
            response = client.getresponse()
            assert response.read() and response.status == 200, response.status
            figures.times.append((time.monotonic() - started) * 1000)
            time.sleep(random.uniform(0, 2 * PAUSE_SECONDS))
        client.close()
        figures.lags += self.order(is_open=is_open)[1]

    def all_seen(self, viewers: list[Viewer]) -> bool:
        """Each page has shown each event of its run once, in order."""
        until = time.monotonic() + CATCH_UP_SECONDS
        while True:
            time.sleep(2)
            statement = "SELECT run_id, count(*) FROM core_event WHERE kind = 'progress' GROUP BY run_id"
            written = dict(self.cluster.query(statement))
            due = [list(range(1, written[viewer.run_id] + 1)) for viewer in viewers]
            pages = list(zip(self.order(is_open=True)[2], due, strict=True))
            behind = sum(len(seen) < len(numbers) for seen, numbers in pages)
            if not behind or time.monotonic() > until:
                wrong = sum(seen != numbers[: len(seen)] for seen, numbers in pages)
                print(
                    f"\n{sum(map(len, due)):,} events were due. {wrong} pages skipped or doubled one, "
                    f"and {behind} had not caught up."
                )
                return not wrong and not behind


def p95(values: list[float]) -> float:
    return quantiles(values, n=20)[-1]


if __name__ == "__main__":
    sys.exit(main())
