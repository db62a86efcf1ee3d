"""A web process and any number of workers on PostgreSQL and Redis, each with its own empty data folder.

with Cluster(tmp_path, postgres.create_database(), redis_server.url, model.environment()) as cluster:
    worker = cluster.add_worker()
    admin = cluster.add_user("admin", "admin")
    worker.kill()
"""

import itertools
import json
import os
import secrets
import signal
import socket
from contextlib import ExitStack, suppress

import psycopg

from tests.support.docker import containers_of, remove_installation
from tests.support.installation import Installation
from tests.support.waiting import wait_until


class Worker(Installation):
    """A `forgeai worker`. `stop()` sends SIGTERM and returns the exit status."""

    def start(self):
        self.seen = len(self.output())
        self.launch("worker")
        return self

    def ready(self):
        self.wait_for_output("worker ready", after=self.seen, timeout=180)
        return self

    @property
    def name(self):
        return f"{socket.gethostname()}:{self.process.pid}"

    @property
    def alive(self):
        return self.process.poll() is None

    def said(self, event, run_id):
        """Whether its log has this event for this run."""
        lines = [line for line in self.output().split("\n")[:-1] if line.startswith("{") and event in line]
        return any(json.loads(line).get("run") == run_id for line in lines)

    def kill(self):
        self.send(signal.SIGKILL)
        self.process.wait()

    def freeze(self):
        self.send(signal.SIGSTOP)

    def thaw(self):
        self.send(signal.SIGCONT)

    def send(self, signal_number):
        """To its process group, as when its machine or container goes."""
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal_number)


class Cluster(Installation):
    """Entering it migrates, and starts `forgeai serve` and `workers` workers. `start`, `stop`, `process` and
    `log` are the web process's; `cli` and `add_user` run beside it.

    `workers` may also list their own variables. With `migrate=False`, give it a copy of a migrated database.
    """

    def __init__(self, tmp_path, database_url, redis_url, environment=None, *, workers=0, migrate=True):
        shared = {
            "FORGEAI_DATABASE_URL": database_url,
            "FORGEAI_REDIS_URL": redis_url,
            "FORGEAI_SECRET_KEY": secrets.token_urlsafe(50),
        }
        super().__init__(tmp_path / "web", shared | dict(environment or {}))
        self.folder, self.database_url = tmp_path, database_url
        self.first_workers = [{}] * workers if isinstance(workers, int) else workers
        self.migrate = migrate
        self.workers = []
        self.numbers = itertools.count(1)

    def __enter__(self):
        try:
            if self.migrate:
                migrated = self.cli("migrate")
                assert migrated.returncode == 0, migrated.stderr
            starting = [self.add_worker(own, wait=False) for own in self.first_workers]
            self.start()
            for worker in starting:
                worker.ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        with ExitStack() as stack:
            stack.callback(super().__exit__, *error)
            for worker in self.workers:
                stack.callback(worker.kill)

    def start(self):
        seen = len(self.output_of_web())
        self.launch("serve", "--port", self.port)

        def announced():
            assert self.process.poll() is None, self.output_of_web()
            _, found, rest = self.output_of_web()[seen:].partition("The web server is at ")
            return found and "\n" in rest and rest.split()[0]

        self.url = wait_until(announced, self.output_of_web, 180)
        self.port = int(self.url.rpartition(":")[2])

    def add_worker(self, environment=None, *, wait=True):
        """`environment` adds to the cluster's. Without `wait`, call the worker's `ready()` later."""
        folder = self.folder / f"worker-{next(self.numbers)}"
        worker = Worker(folder, self.environment | dict(environment or {}), program=self.program)
        self.workers.append(worker.start())
        return worker.ready() if wait else worker

    @property
    def living_workers(self):
        return [worker for worker in self.workers if worker.alive]

    def output_of_web(self):
        return super().output()

    def output(self):
        """Every process's log."""
        logs = [f"--- {worker.log.parent.name}\n{worker.output()}" for worker in self.workers]
        return "\n".join([self.output_of_web(), *logs])

    def query(self, statement, parameters=None):
        """Rows as tuples; none for a statement that only writes."""
        with psycopg.connect(self.database_url) as database:
            cursor = database.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

    def containers(self):
        return [container for (key,) in self.installation_keys() for container in containers_of(key)]

    def remove_containers(self):
        if self.workers:
            for (key,) in self.installation_keys():
                remove_installation(key)
