"""A real PostgreSQL and a real Redis on loopback, which a test may stop and start again."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.once import made_once, migrate
from tests.support.waiting import free_port, wait_until


def find_program(name, package, *folders):
    if program := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)])):
        return program
    reason = f"needs the {name} program, from the package {package}"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


class Server:
    """A context manager. The port and the data stay the same on a restart."""

    stop_signal = signal.SIGTERM

    def __enter__(self):
        # Outside pytest's folders, which only their owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="forgeai-server-", dir="/tmp"))
        self.port, self.process, self.account = free_port(), None, {}
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        log = self.folder / "log.txt"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=output, **self.account
            )

        def is_up():
            assert self.process.poll() is None, log.read_text()
            return self.answers()

        wait_until(is_up, log.read_text)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(30)

    def restart(self):
        self.stop()
        self.start()


class PostgresServer(Server):
    # An immediate shutdown, so the next start recovers as after a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(find_program("initdb", "postgresql", *folders)).resolve().parent
        self.numbers = itertools.count(1)

    def prepare(self):
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=forgeai", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        command = [self.programs / "initdb", *options, "data"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.account)

    def command(self):
        settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        return [self.programs / "postgres", "-D", "data", "-p", str(self.port), *settings]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url_of("postgres")):
            return True

    def url_of(self, database):
        return f"postgresql://forgeai@127.0.0.1:{self.port}/{database}"

    def create_database(self, like=None):
        """The URL of a new database: empty, or a copy of the one at `like`, which saves migrating."""
        name = f"forgeai_{next(self.numbers)}"
        template = like.rpartition("/")[2] if like else "template1"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url_of(name)

    def create_migrated_database(self):
        """With ForgeAI's tables and no rows of its own. Only the first in a run is really migrated."""
        return self.create_database(like=self._migrated)

    @cached_property
    def _migrated(self):
        def dump(folder):
            source = self.create_database()
            migrate(folder, FORGEAI_DATABASE_URL=source, FORGEAI_ENV="local")
            subprocess.run([self.programs / "pg_dump", "--file", folder / "dump.sql", source], check=True)

        url, script = self.create_database(), made_once("postgresql", dump) / "dump.sql"
        options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}"]
        subprocess.run([self.programs / "psql", *options, url], check=True, stdout=subprocess.DEVNULL)
        return url


class RedisServer(Server):
    def __init__(self):
        self.program = find_program("redis-server", "redis-server")

    def prepare(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()
