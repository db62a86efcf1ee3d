"""`forgeai up` as a newcomer meets it. Docker is away throughout; test_installed.py has it."""

import os
import re
import signal
import socket

import httpx2
import pytest

from tests.support.installation import PASSWORD, Installation, environment_of, processes, refusal
from tests.support.waiting import free_port, wait_until

MODEL_KEY, FORGE_TOKEN = "the-model-key-for-tests", "the-forge-token-for-tests"


def without_docker(folder, **environment):
    installation = Installation(folder, {"DOCKER_HOST": f"unix://{folder}/none", **environment})
    for name in ("policy", "runs", "sandbox", "forgeai"):
        (installation.working_dir / name).mkdir()
        (installation.working_dir / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    return installation


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """One start for the tests that leave it running. Its current folder holds packages named like ours."""
    nowhere = f"http://127.0.0.1:{free_port()}"
    with without_docker(
        tmp_path_factory.mktemp("up"),
        ANTHROPIC_API_KEY=MODEL_KEY,
        ANTHROPIC_BASE_URL=nowhere,
        FORGEAI_FORGEJO_TOKEN=FORGE_TOKEN,
        FORGEAI_FORGEJO_URL=nowhere,
        FORGEAI_LOG_LEVEL="debug",
        FORGEAI_MODLE="misspelt",
    ) as installation:
        yield installation


def browser():
    return httpx2.Client(trust_env=False, timeout=60)


def test_the_first_admin_link_works_once_and_is_never_logged(started):
    [link] = re.findall(r"http://\S+/setup/\w+", started.output())
    with browser() as first, browser() as second:
        forms = [client.get(link).raise_for_status().text for client in (first, second)]
        for client, form, name in zip((first, second), forms, ("ann", "mallory"), strict=True):
            fields = dict.fromkeys(re.findall(r'name="(\w*password\w*|again)"', form), PASSWORD)
            fields["csrfmiddlewaretoken"] = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[1]
            client.post(link, data={**fields, "username": name})
        assert second.get(link).status_code == 404
        assert second.post(link).status_code == 403
        second.get(f"{link}/more", follow_redirects=True)

    assert started.query("SELECT username, role FROM accounts_user WHERE role = 'admin'") == [
        ("ann", "admin")
    ]
    assert "/setup/[REDACTED]" in started.output()
    assert started.output().count(link.rpartition("/")[2]) == 1


def test_the_web_process_holds_no_key(started):
    web, worker = environment_of(started.web_pid()), environment_of(started.worker_pid())
    for secret in (MODEL_KEY, FORGE_TOKEN):
        assert secret in worker
        assert secret not in web
        assert secret not in started.output()


def test_a_misspelt_setting_is_pointed_out_once(started):
    assert started.output().count("Did you mean FORGEAI_MODEL?") == 1


def test_a_second_up_on_the_same_data_is_refused(started):
    assert f"already running on {started.data_dir}, as process {started.process.pid}" in refusal(
        started.cli("up", "--port", 0)
    )


def test_children_that_die_come_back(started):
    old = {started.web_pid(), started.worker_pid()}
    for pid in old:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not old & {started.web_pid(), started.worker_pid()}, "new children")
    with browser() as client:
        assert client.get(f"{started.url}/healthz").status_code == 200
    worker = (f"{socket.gethostname()}:{started.worker_pid()}",)
    wait_until(lambda: worker in started.query("SELECT name FROM core_worker"), "the new worker's row")
    assert "The worker was killed by signal 9" in started.output()


def test_a_bad_value_stops_it_and_names_the_key(tmp_path):
    installation = without_docker(tmp_path, FORGEAI_SANDBOX_DRIVER="podman")
    assert refusal(installation.cli("up", "--port", 0)).startswith("FORGEAI_SANDBOX_DRIVER: ")
    assert not installation.data_dir.exists()


def test_without_docker_a_run_pauses_with_the_remedy_and_ctrl_c_leaves_no_process(tmp_path):
    installation = without_docker(tmp_path).already_migrated()
    installation.cli("user", "add", "root", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    with installation:
        assert "DOCKER_HOST" in installation.output()
        assert "/setup/" not in installation.output()
        assert "[warning" not in installation.output(), "a start should bring no noise from libraries"
        api = installation.add_user("ann", "admin")
        run = api.wait_for(api.post("/sample-run").raise_for_status().json()["id"], "paused")
        assert "DOCKER_HOST" in run["reason"]
        assert not run["verdict"]
        assert installation.query("SELECT sandbox_driver FROM core_worker") == [("docker",)]

        children = {installation.web_pid(), installation.worker_pid()}
        assert installation.stop(signal.SIGINT) == 0
        assert not children & processes().keys()
        assert installation.query("SELECT name FROM core_worker") == [], "the worker was killed, not stopped"
        assert "Traceback" not in installation.output()


def test_the_process_driver_is_announced_and_children_do_not_outlive_a_killed_parent(tmp_path):
    installation = without_docker(tmp_path, FORGEAI_SANDBOX_DRIVER="process").already_migrated()
    # One that the system chose could go to another test between the two starts.
    installation.port = free_port()
    with installation:
        assert "THERE IS NO SANDBOX" in installation.output()
        children = {installation.web_pid(), installation.worker_pid()}
        installation.stop(signal.SIGKILL)
        try:
            wait_until(lambda: not children & processes().keys(), "the orphans to end", 30)
        finally:
            for pid in children & processes().keys():
                os.kill(pid, signal.SIGKILL)
        installation.start()
