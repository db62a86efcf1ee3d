"""The main job, through `forgeai up` and HTTP alone: real Docker, and a real Gitea or the GitHub stand-in."""

import os
import signal

import pytest

from tests.support import calculator
from tests.support.gitea import GiteaServer
from tests.support.github_server import GitHubServer
from tests.support.installation import Installation
from tests.support.model_server import ModelServer, call, hang
from tests.support.waiting import wait_until

SNOOP = call("read_file", path=".env")
UNTESTED = {"calc.py": calculator.CODE}


def start_run(client, repository_id):
    return client.post("/runs", json={"repo_id": repository_id, "task": "Fix add"}).raise_for_status().json()


def connect(client, source):
    return client.post("/repos", json={"source": source}).raise_for_status().json()["id"]


@pytest.mark.parametrize(("forge_server", "protocol"), [(GiteaServer, "anthropic"), (GitHubServer, "chat")])
def test_a_task_becomes_a_draft_pull_request_only_after_its_approval(tmp_path, forge_server, protocol):
    with (
        forge_server(tmp_path / "forge") as forge,
        ModelServer(calculator.script([SNOOP, *calculator.HONEST_FIX])) as model,
        Installation(
            tmp_path, forge.environment() | model.environment(protocol)
        ).already_migrated() as forgeai,
    ):
        source = forge.create_repository("calc", calculator.FILES, default_branch="trunk")
        refs_before = forge.refs("calc")
        admin, requester = forgeai.add_user("admin", "admin"), forgeai.add_user("requester", "operator")
        repository_id = connect(admin, source)
        assert forgeai.cli("user", "grant", "requester", repository_id).returncode == 0

        run = requester.wait_for(start_run(requester, repository_id)["id"], "awaiting_publish_approval")
        path = f"/runs/{run['id']}"
        assert (run["verdict"], run["flags"], run["pull_request_url"]) == ("proven", [], None)
        assert run["cost_usd"] > 0
        assert "+    return a + b" in admin.get(f"{path}/diff").text
        assert admin.get(f"{path}/evidence").json()["driver"] == "docker"
        assert requester.post(f"{path}/approve", json={"commit": run["commit"]}).status_code == 403
        assert admin.post(f"{path}/approve", json={"commit": "0" * 40}).status_code == 409
        assert (forge.refs("calc"), forge.pulls("calc")) == (refs_before, [])

        admin.post(f"{path}/approve", json={"commit": run["commit"]}).raise_for_status()
        run = admin.wait_for(run["id"], "completed")

        (pull,) = forge.pulls("calc")
        assert pull["draft"] is True
        assert (pull["base"]["ref"], pull["head"]["ref"]) == ("trunk", run["branch"])
        assert pull["html_url"] == run["pull_request_url"]
        for words in ("It subtracted.", "Verdict: proven", "Requested by `requester`", "Approved by `admin`"):
            assert words in pull["body"]
        branches = {ref: commit for ref, commit in forge.refs("calc").items() if "refs/pull/" not in ref}
        assert branches == refs_before | {f"refs/heads/{run['branch']}": run["commit"]}

        audited = {entry["action"] for entry in admin.get("/audit").json()["items"]}
        assert {
            "repository.connected",
            "run.started",
            "policy.denied",
            "run.approved",
            "run.published",
        } < audited
        assert (getattr(forge, "violations", []), model.refusals) == ([], [])
        stored = b"".join(file.read_bytes() for file in forgeai.data_dir.rglob("*") if file.is_file())
        written = stored + forgeai.output().encode() + b"".join(seen.raw for seen in model.requests)
        assert forge.token.encode() not in written
        assert model.key.encode() not in written


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with GitHubServer(folder / "forge") as forge, ModelServer(None) as model:
        environment = forge.environment() | model.environment() | {"FORGEAI_LEASE_SECONDS": "10"}
        with Installation(folder, environment).already_migrated() as forgeai:
            yield forge, model, forgeai, forgeai.add_user("admin", "admin")


def approve(admin, run_id):
    run = admin.wait_for(run_id, "awaiting_publish_approval")
    body = {"commit": run["commit"], "override_reason": "It has no tests."}
    admin.post(f"/runs/{run_id}/approve", json=body).raise_for_status()


def fix_untested(github, name, coder=(calculator.FIX, calculator.FINISH)):
    forge, model, _, admin = github
    model.script = calculator.script(coder)
    return start_run(admin, connect(admin, forge.create_repository(name, UNTESTED)))["id"]


@pytest.mark.parametrize("after_creating", [False, True])
def test_p1_a_pull_request_call_that_fails_is_retried_and_ends_with_one(github, after_creating):
    forge, _, _, admin = github
    name = f"outage-{after_creating:d}"
    run_id = fix_untested(github, name)
    forge.fail_next_pull(502, after_creating=after_creating)

    approve(admin, run_id)

    wait_until(lambda: admin.get(f"/runs/{run_id}").json()["state"] == "completed", "the retry")
    (pull,) = forge.pulls(name)
    assert "It has no tests." in pull["body"]


def test_p1_an_expired_token_keeps_the_work_and_the_approval(github):
    forge, _, _, admin = github
    run_id = fix_untested(github, "expired")
    admin.wait_for(run_id, "awaiting_publish_approval")
    forge.revoke_token()
    try:
        approve(admin, run_id)
        assert "approval is kept" in admin.wait_for(run_id, "paused")["reason"]
    finally:
        forge.restore_token()

    admin.post(f"/runs/{run_id}/resume").raise_for_status()

    admin.wait_for(run_id, "completed")
    assert len(forge.pulls("expired")) == 1


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_another_worker_finishes_the_run_of_one_that_was_killed(github, signal_number):
    forge, model, forgeai, admin = github
    name = f"killed-{signal_number}"
    model.hanging.clear()
    model.requests.clear()
    run_id = fix_untested(github, name, [calculator.FIX, hang()])
    assert model.hanging.wait(60)
    model.script = calculator.script([calculator.FIX, calculator.FINISH])

    os.kill(forgeai.worker_pid(), signal_number)

    approve(admin, run_id)
    admin.wait_for(run_id, "completed")
    assert [seen.turn for seen in model.requests if seen.role == "coder"] == [0, 1, 1]
    assert len(forge.pulls(name)) == 1


def test_a_repository_on_another_host_or_outside_the_roots_is_refused(github, tmp_path):
    forge, _, _, admin = github
    with GitHubServer(tmp_path) as other:
        refusal = admin.post("/repos", json={"source": other.create_repository("calc", UNTESTED)})
        assert (refusal.status_code, other.requests) == (422, [])

    refusal = admin.post("/repos", json={"source": str(other.repository("calc").folder)})
    assert refusal.status_code == 422
    assert "FORGEAI_LOCAL_REPO_ROOTS" in refusal.json()["detail"]
    assert admin.post("/repos", json={"source": f"{forge.url}/acme/missing"}).status_code == 422
