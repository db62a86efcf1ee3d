"""compose.yaml as it is shipped, from deploy/init to an approved run. Too slow for CI, so ask for it:

    FORGEAI_TEST_COMPOSE="docker compose" scripts/test tests/deploy/test_stack.py

It needs no registry: all three images are built on the sandbox image.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import httpx2
import pytest

from tests.support.docker import remove_installation, sandbox_image
from tests.support.installation import PASSWORD, ApiClient, scrubbed_environment
from tests.support.shared import CHECKOUT
from tests.support.waiting import free_port, wait_until

COMPOSE = shlex.split(os.environ.get("FORGEAI_TEST_COMPOSE", ""))
TOKEN = "a-forge-token-that-only-workers-may-hold"

pytestmark = [
    pytest.mark.skipif(not COMPOSE, reason="takes minutes; set FORGEAI_TEST_COMPOSE='docker compose'"),
    pytest.mark.docker,
    pytest.mark.timeout(1800),
]


class Stack:
    def __init__(self, folder):
        self.folder, self.name, port = folder, f"forgeai-trial-{secrets.token_hex(3)}", free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.images = [self.name, f"{self.name}-servers"]
        authorities = sorted(Path("/usr/local/share/ca-certificates").glob("*.crt"))
        self.environment = {
            **scrubbed_environment(),
            "DOCKER_BUILDKIT": "0",
            "COMPOSE_PROJECT_NAME": self.name,
            "BASE_IMAGE": sandbox_image(),
            "EXTRA_CA": "".join(file.read_text() for file in authorities).strip(),
            "FORGEAI_PORT": str(port),
            "FORGEAI_IMAGE": self.images[0],
            "POSTGRES_IMAGE": self.images[1],
            "REDIS_IMAGE": self.images[1],
        }

    def run(self, *command, stdin="", check=True):
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, input=stdin, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout + (done.stderr if done.returncode else "")

    def compose(self, *arguments, **options):
        return self.run(*COMPOSE, *arguments, **options)

    def inside(self, service, *command, **options):
        return self.compose("exec", "-T", service, *command, **options).strip()

    def sql(self, statement, **options):
        return self.inside("postgres", "psql", "--username=forgeai", "-Atc", statement, **options)

    def containers(self, *services):
        return json.loads(self.run("docker", "inspect", *self.compose("ps", "-q", *services).split()))

    def output(self):
        return self.compose("logs", "--no-color", "--tail=40")

    def wait_until_healthy(self):
        def health():
            time.sleep(2)
            rows = self.containers("web", "worker", "scheduler", "postgres", "redis")
            return [row["State"]["Health"]["Status"] for row in rows]

        wait_until(lambda: health() == ["healthy"] * 6, lambda: f"{health()}\n{self.output()}", 300)

    def start(self):
        for name in self.run("git", "-C", CHECKOUT, "ls-files", "-co", "--exclude-standard").splitlines():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, self.folder / name)
        self.run("deploy/init")
        with (self.folder / "worker.env").open("a") as file:
            # The worker's own loopback, where nothing listens.
            file.write(f"FORGEAI_FORGEJO_URL=http://127.0.0.1:3000\nFORGEAI_FORGEJO_TOKEN={TOKEN}\n")
            file.write(f"FORGEAI_SANDBOX_IMAGE={sandbox_image()}\n")
        page = (CHECKOUT / "docs/deployment.md").read_text()
        (self.folder / "compose.override.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
        self.run("docker", "build", "--build-arg=BASE_IMAGE", "-t", self.images[1], "tests/deploy/images")
        self.compose("build")
        self.compose("up", "-d", "--scale", "worker=2")
        self.wait_until_healthy()

    def remove(self):
        key = self.sql("SELECT key FROM core_installation", check=False)
        self.compose("down", "--volumes", check=False)
        if key.isalnum():
            remove_installation(key)
        self.run("docker", "rmi", *self.images, check=False)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("stack"))
    try:
        stack.start()
        yield stack
    finally:
        stack.remove()


@pytest.fixture(scope="module")
def api(stack):
    stack.inside("web", "forgeai", "user", "add", "ann", "--role=admin", "--password-stdin", stdin=PASSWORD)
    with ApiClient(stack, stack.inside("web", "forgeai", "token", "create", "ann")) as client:
        yield client


def test_the_sample_is_published_by_workers_that_never_saw_it(stack, api):
    assert httpx2.get(f"{stack.url}/readyz", trust_env=False).status_code == 200
    run = api.post("/sample-run").raise_for_status().json()
    run = api.wait_for(run["id"], "awaiting_publish_approval", timeout=600)
    assert run["verdict"] == "proven"

    stack.compose("rm", "--stop", "--force", "-v", "worker")
    stack.compose("up", "-d", "--scale", "worker=2")
    api.post(f"/runs/{run['id']}/approve", json={"commit": run["commit"]}).raise_for_status()

    assert api.wait_for(run["id"], "completed", timeout=300)["commit"] == run["commit"]
    stack.wait_until_healthy()
    stack.inside("scheduler", "forgeai", "audit", "verify")


def test_a_backup_made_while_it_runs_brings_it_back(stack, api):
    def users():
        return stack.sql("SELECT username FROM accounts_user").split()

    compose = shlex.join(COMPOSE)
    stack.run("sh", "-c", f"{compose} exec -T web forgeai backup - > forgeai.backup")
    stack.sql("UPDATE accounts_user SET username = 'changed'")
    assert users() == ["changed"]
    stack.compose("stop", "web", "worker", "scheduler")
    stack.run("sh", "-c", f"{compose} run --rm -T migrate restore --replace - < forgeai.backup")
    stack.compose("up", "-d", "--scale", "worker=2")
    stack.wait_until_healthy()
    assert users() == ["ann"]
    assert api.get("/runs").status_code == 200


def test_only_workers_hold_the_token_and_the_socket(stack):
    look = "cat /proc/[0-9]*/environ 2>/dev/null; test -S /var/run/docker.sock && echo the-socket; true"
    for service in ("web", "scheduler", "worker"):
        seen = stack.inside(service, "sh", "-c", look)
        assert (TOKEN in seen, "the-socket" in seen) == (service == "worker",) * 2, service


def test_workers_share_no_disk(stack):
    mounts = [mount for row in stack.containers("worker") for mount in row["Mounts"]]
    assert len({mount["Source"] for mount in mounts if mount["Destination"] == "/data"}) == 2


def test_the_servers_want_passwords_and_forgeai_is_no_superuser(stack):
    assert "NOAUTH" in stack.inside("redis", "env", "-u", "REDISCLI_AUTH", "redis-cli", "ping", check=False)
    login = ["psql", "--host=postgres", "--username=forgeai", "--no-password", "-c", "SELECT 1"]
    assert "no password supplied" in stack.inside("postgres", *login, check=False)
    assert stack.sql("SHOW is_superuser") == "off"
