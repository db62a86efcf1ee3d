"""A real Gitea on loopback, with an owner who sets things up and a bot that has write access only."""

import itertools
import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from base64 import b64encode
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.forge_git import list_refs, push_commit
from tests.support.forge_people import Person
from tests.support.once import made_once
from tests.support.waiting import free_port, wait_until

OWNER = "acme"
INSTALLED = "/opt/forgeai-tools/bin/gitea"
START_SECONDS = 90

SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {work}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
LOG_SQL = false
[security]
INSTALL_LOCK = true
[api]
; Short pages, so that a few pull requests need several.
MAX_RESPONSE_ITEMS = 2
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
; Each would run git after every push, or keep an index, for pages that no test opens.
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


def find_gitea():
    program = shutil.which(os.environ.get("FORGEAI_TEST_GITEA") or "gitea") or shutil.which(INSTALLED)
    if program:
        return program
    reason = "needs the gitea program: put it on PATH, or name it in FORGEAI_TEST_GITEA"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


class GiteaServer:
    """A context manager. Repositories are named "name" or "acme/name". Gitea's log is `root`/gitea.log."""

    kind = "forgejo"
    login = "forgeai-bot"

    def __init__(self, root):
        self._program = find_gitea()
        self.root = root
        self._people = {}

    def __enter__(self):
        with ExitStack() as stack:
            self._start(stack)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._running.close()

    def environment(self):
        return {"FORGEAI_FORGEJO_URL": self.url, "FORGEAI_FORGEJO_TOKEN": self.token}

    def create_repository(self, name, files, default_branch="main"):
        name = _full(name)
        self.api(
            "POST", "/user/repos", name=name.partition("/")[2], private=True, default_branch=default_branch
        )
        self.api("PUT", f"/repos/{name}/collaborators/{self.login}", permission="write")
        self.push(name, default_branch, files)
        # Gitea notes the first push from a queue.
        wait_until(lambda: not self.api("GET", f"/repos/{name}")["empty"], "Gitea to see the push")
        return f"{self.url}/{name}"

    @property
    def api_url(self):
        return f"{self.url}/api/v1"

    def person(self, repository, login, access="write"):
        """`access` is "read", "write" or "admin"."""
        if login not in self._people:
            self._people[login] = self._add_user(login, "all")
        self.api("PUT", f"/repos/{_full(repository)}/collaborators/{login}", permission=access)
        return Person(self, _full(repository), login, self._people[login])

    def make_bot_admin(self, repository):
        self.api("PUT", f"/repos/{_full(repository)}/collaborators/{self.login}", permission="admin")

    def push(self, name, branch, files, parent=None):
        url = f"{self.url}/{_full(name)}.git"
        push_commit(url, branch, files, parent=parent, authorization=self._owner_header)

    def refs(self, name):
        return list_refs(f"{self.url}/{_full(name)}.git", self._owner_header)

    def pulls(self, name):
        """Oldest first."""
        pages = (
            self.api("GET", f"/repos/{_full(name)}/pulls?state=all&page={n}") for n in itertools.count(1)
        )
        pulls = [pull for page in itertools.takewhile(bool, pages) for pull in page]
        return sorted(pulls, key=lambda pull: pull["number"])

    def api(self, method, path, /, **fields):
        """A request as the owner."""
        response = self._client.request(method, path, json=fields or None)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def _start(self, stack):
        self.root.mkdir(parents=True, exist_ok=True)
        account = pwd.getpwuid(os.geteuid())
        work, switch = self.root / "gitea", {}
        if os.geteuid() == 0:
            # Gitea refuses root, and nobody else may enter pytest's folders.
            account = pwd.getpwnam("nobody")
            switch = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            work = Path(tempfile.mkdtemp(prefix="forgeai-gitea-", dir="/tmp"))
            stack.callback(shutil.rmtree, work, ignore_errors=True)
        work.mkdir(exist_ok=True)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = work / "app.ini"
        settings.write_text(SETTINGS.format(user=account.pw_name, work=work, port=port))
        for path in (work, settings) if switch else ():
            os.chown(path, account.pw_uid, account.pw_gid)
        environment = {"PATH": os.environ["PATH"], "HOME": str(work), "USER": account.pw_name}
        # Each push starts the program for three hooks, and collecting garbage is a third of a start.
        environment |= {"GOGC": "off", "GOMEMLIMIT": "768MiB"}
        self._command = [self._program, "--config", str(settings)]
        self._options = {"cwd": work, "env": environment, "stdin": subprocess.DEVNULL, **switch}

        def set_up(folder):
            self._run("migrate")
            scopes = {OWNER: "all", self.login: "write:repository,write:issue,read:user"}
            tokens = map(self._add_user, scopes, scopes.values())
            (folder / "tokens").write_text(" ".join(tokens))
            shutil.copytree(work / "data", folder / "data")

        made = made_once("gitea", set_up)
        shutil.copytree(made / "data", work / "data", dirs_exist_ok=True)
        for path in (work / "data", *(work / "data").rglob("*")) if switch else ():
            os.chown(path, account.pw_uid, account.pw_gid)
        self.owner_token, self.token = (made / "tokens").read_text().split()
        self._owner_header = "Basic " + b64encode(f"{OWNER}:{self.owner_token}".encode()).decode()

        log = self.root / "gitea.log"
        with log.open("wb") as output:
            process = subprocess.Popen([*self._command, "web"], stdout=output, stderr=output, **self._options)
        stack.callback(process.wait)
        stack.callback(process.kill)
        headers = {"authorization": f"token {self.owner_token}"}
        client = httpx2.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False, verify=False
        )
        self._client = stack.enter_context(client)

        def answers():
            assert process.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return client.get("/user").is_success

        wait_until(answers, f"Gitea to start; see {log}", START_SECONDS)

    def _add_user(self, name, scopes):
        output = self._run(
            *("admin", "user", "create", "--username", name, "--email", f"{name}@example.com"),
            *("--password", secrets.token_hex(12), "--must-change-password=false"),
            *("--access-token", "--access-token-scopes", scopes),
        )
        return next(line.split()[-1] for line in output.splitlines() if line.startswith("Access token"))

    def _run(self, *arguments):
        done = subprocess.run([*self._command, *arguments], capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def _full(name):
    return name if "/" in name else f"{OWNER}/{name}"
