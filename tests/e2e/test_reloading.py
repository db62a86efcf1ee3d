"""One YAML file, edited under a running `forgeai up`."""

import re
import signal

import httpx2

from tests.support import calculator
from tests.support.installation import PASSWORD, ApiClient, Installation, environment_of
from tests.support.model_server import ModelServer
from tests.support.repositories import make_repository
from tests.support.waiting import wait_until

TEAMS_KEY = "teams-0123456789-abcdefghij"


def first_admin(forgeai):
    """By the one-time link, which starts no process. The session serves for pages and the API."""
    browser = httpx2.Client(base_url=forgeai.url, trust_env=False, timeout=90)
    forgeai.clients.append(browser)
    link = re.search(r"/setup/\S+", forgeai.output())[0]
    token = browser.get(link).cookies["csrftoken"]
    browser.post(link, data={"username": "ann", "password": PASSWORD, "csrfmiddlewaretoken": token})
    api = ApiClient(forgeai, "")
    forgeai.clients.append(api)
    del api.headers["Authorization"]
    api.cookies, api.headers["X-CSRFToken"] = browser.cookies, browser.cookies["csrftoken"]
    return browser, api


def test_a_provider_added_while_it_runs_is_used_and_a_bad_edit_is_told(tmp_path):
    file, remote = tmp_path / "forgeai.yaml", tmp_path / "calc"
    make_repository(remote, {"calc.py": calculator.CODE})
    start = f"local_repo_roots: [{tmp_path}]\nproviders:\n  nvidia:\n    key: ${{TEAMS}}\n"

    def save(text):
        (tmp_path / "next").write_text(text)
        (tmp_path / "next").replace(file)

    def reloads():
        return forgeai.output().count("configuration reloaded")

    save(start)
    with (
        ModelServer(calculator.script([calculator.FIX, calculator.FINISH])) as model,
        Installation(tmp_path, {"FORGEAI_CONFIG": file, "TEAMS": TEAMS_KEY}).already_migrated() as forgeai,
    ):
        browser, api = first_admin(forgeai)
        processes = (forgeai.web_pid(), forgeai.worker_pid())
        assert TEAMS_KEY not in environment_of(forgeai.web_pid())
        repository = api.post("/repos", json={"source": str(remote)}).json()["id"]
        request = {"repo_id": repository, "task": "Fix add", "model": "box:qwen"}
        assert "'box' is not set up" in api.post("/runs", json=request).text

        (tmp_path / "key").write_text(model.key)
        good = f"{start}  box:\n    url: {model.url}/v1\n    key_file: key\nbudgets:\n  turns: 17\n"
        save(good)

        def changes():
            rows = api.get("/audit").json()["items"]
            found = [row["detail"]["changed"] for row in rows if row["action"] == "config.reloaded"]
            return len(found) == 2 and sorted(found)

        wait_until(lambda: reloads() >= 2, forgeai.output)
        assert wait_until(changes, forgeai.output) == [
            ["budgets.turns"],
            ["budgets.turns", "providers.box.key", "providers.box.url"],
        ]

        # Only a worker can tell that this is wrong.
        save(good.replace("key_file: key", "key_file: lost"))
        forgeai.wait_for_output("configuration refused")
        wait_until(lambda: f"{file}:7:15: providers.box.key_file" in browser.get("/").text, forgeai.output)
        api.wait_for(api.post("/runs", json=request).json()["id"], "awaiting_publish_approval")
        assert forgeai.query("SELECT max_turns FROM budgets_budget") == [(17,)]

        save(good)
        wait_until(lambda: reloads() >= 4, forgeai.output)
        wait_until(lambda: "last good settings" not in browser.get("/").text, forgeai.output)
        before = reloads()
        forgeai.process.send_signal(signal.SIGHUP)
        wait_until(lambda: reloads() >= before + 2, forgeai.output)
        assert (forgeai.web_pid(), forgeai.worker_pid()) == processes
        assert forgeai.output().count("worker ready") == 1
        assert model.key not in forgeai.output()
