"""A real `forgeai up`, driven as a user drives it: by its commands and over HTTP."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from tests.support.docker import remove_installation
from tests.support.once import copy_migrated_sqlite
from tests.support.waiting import free_port as free_port
from tests.support.waiting import pause_after, wait_until

PASSWORD = "a long pass phrase for tests"
READY = re.compile(r"ForgeAI is ready at (http://\S+)")
# No key, token or ForgeAI setting of the person who runs the tests gets through.
INHERITED = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|PYTHONPATH|DOCKER_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|PIP_CERT"
    r"|(?i:(https?|no)_proxy)"
)
RESTING_STATES = {
    *("completed", "rejected", "cancelled", "failed", "paused", "blocked"),
    *("awaiting_input", "awaiting_plan_approval", "awaiting_publish_approval"),
}


def scrubbed_environment():
    return {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}


def processes():
    """Each living process, as {pid: (parent's pid, command line)}."""
    table = subprocess.check_output(
        ["ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args="]
    )
    rows = (line.split(None, 3) for line in table.decode(errors="replace").splitlines())
    return {int(row[0]): (int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")}


class ApiClient(httpx2.Client):
    def __init__(self, installation, token):
        super().__init__(
            base_url=f"{installation.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=90,
            trust_env=False,
            verify=False,
        )
        self.installation, self.token = installation, token

    def wait_for(self, run_id, *states, timeout=180):
        """The run, once it is in one of these states. Fails at once if it comes to rest in another."""
        began = time.monotonic()
        while True:
            run = self.get(f"/runs/{run_id}").raise_for_status().json()
            if run["state"] in states:
                return run
            if (waited := time.monotonic() - began) > timeout or run["state"] in RESTING_STATES:
                pytest.fail(
                    f"Run {run_id} is {run['state']}, not {' or '.join(states)}: {run['reason']}\n"
                    f"{self.installation.output()}"
                )
            time.sleep(pause_after(waited))


class Installation:
    """Entering it starts `forgeai up`. `cli` also works before that. The port stays the same on a restart."""

    def __init__(self, tmp_path, environment=None, *, program=None):
        self.program = str(program or Path(sys.executable).with_name("forgeai"))
        self.environment = dict(environment or {})
        self.data_dir = tmp_path / "forgeai-data"
        self.working_dir = tmp_path / "forgeai-cwd"
        self.working_dir.mkdir(parents=True, exist_ok=True)
        self.log = tmp_path / "forgeai-output.txt"
        self.log.touch()
        self.port = 0
        self.url = self.process = None
        self.clients = []

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for client in self.clients:
            client.close()
        try:
            self.stop()
        finally:
            self.remove_containers()

    def variables(self):
        given = {name: str(value) for name, value in self.environment.items()}
        # A sync of its own accord would fetch at a moment that no test chose.
        usual = {"FORGEAI_DATA_DIR": str(self.data_dir), "FORGEAI_SEARCH_SYNC_SECONDS": "0"}
        return {**scrubbed_environment(), **usual, **given}

    def launch(self, *arguments):
        """Starts a command that keeps running, in a process group of its own as a shell would."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, *map(str, arguments)],
                env=self.variables(),
                cwd=self.working_dir,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def already_migrated(self):
        """Saves the seconds of migrating, for a test that is not about the first start."""
        copy_migrated_sqlite(self.data_dir / "forgeai.sqlite3")
        return self

    def start(self, environment=None, *, arguments=()):
        """`environment` replaces the one given before."""
        assert self.process is None or self.process.poll() is not None, "it is already running"
        if environment is not None:
            self.environment = dict(environment)
        seen = len(self.output())
        self.launch("up", "--port", self.port, *arguments)
        # The first start on a machine may have to build the sandbox image.
        self.url = self.wait_for_output(READY, after=seen, timeout=480)[1]
        self.port = int(self.url.rpartition(":")[2])

    def wait_for_output(self, pattern, *, after=0, timeout=90):
        def printed():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output()[after:])
            if ended and not match:
                pytest.fail(f"forgeai exited with status {self.process.returncode}:\n{self.output()}")
            return match

        return wait_until(printed, lambda: f"{pattern} in:\n{self.output()}", timeout)

    def stop(self, signal_number=signal.SIGTERM):
        """Signals the process group, as a terminal does, and returns the exit status."""
        if self.process is None:
            return None
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal_number)
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            pytest.fail(f"forgeai did not stop:\n{self.output()}")

    def output(self):
        return self.log.read_text(errors="replace")

    def cli(self, *arguments, stdin=""):
        return self._run([self.program, *map(str, arguments)], stdin)

    def _run(self, command, stdin):
        return subprocess.run(
            command,
            env=self.variables(),
            cwd=self.working_dir,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def add_user(self, name, role):
        """The user's password is PASSWORD."""
        commands = [["user", "add", name, "--role", role, "--password-stdin"], ["token", "create", name]]
        # Both in one process, since starting one is most of the cost.
        both = f"import sys; from forgeai.cli import main; sys.exit(any(map(main, {commands!r})))"
        done = self._run([Path(self.program).with_name("python"), "-P", "-c", both], PASSWORD)
        assert done.returncode == 0, done.stderr
        self.clients.append(ApiClient(self, done.stdout.split()[-1]))
        return self.clients[-1]

    def worker_pid(self):
        return self.child_pid("worker")

    def web_pid(self):
        return self.child_pid("serve")

    def child_pid(self, command):
        def find():
            children = {
                pid: line for pid, (parent, line) in processes().items() if parent == self.process.pid
            }
            return next((pid for pid, line in children.items() if f"forgeai {command}" in line), None)

        return wait_until(find, f"`forgeai {command}` to be running")

    def query(self, statement):
        with closing(sqlite3.connect(self.data_dir / "forgeai.sqlite3", timeout=30)) as database:
            return database.execute(statement).fetchall()

    def installation_keys(self):
        statement = "SELECT key FROM core_installation"
        if url := self.environment.get("FORGEAI_DATABASE_URL"):
            import psycopg

            with psycopg.connect(url) as database:
                return database.execute(statement).fetchall()
        return self.query(statement)

    def remove_containers(self):
        # With a DOCKER_HOST of the test's own, the usual daemon was never used.
        if self.url and "DOCKER_HOST" not in self.environment:
            for (key,) in self.installation_keys():
                remove_installation(key)


def refusal(done):
    """The message of a command that was refused in good order."""
    assert done.returncode == 1, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    assert "forgeai: " in done.stderr, done.stderr
    return done.stderr.partition("forgeai: ")[2]


def environment_of(pid):
    """As the operating system shows it, which is what the process was started with."""
    if sys.platform == "linux":
        return Path(f"/proc/{pid}/environ").read_text(errors="replace")
    return subprocess.check_output(["ps", "-E", "-ww", "-o", "command=", "-p", str(pid)], text=True)
