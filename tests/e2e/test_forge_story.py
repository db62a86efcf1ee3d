"""From a large issue to its second part, through `forgeai up` and the forge's own webhooks."""

import os
import signal

from tests.support import calculator
from tests.support.installation import Installation
from tests.support.model_server import ModelServer, call
from tests.support.waiting import free_port, wait_until

FILES = {"calc.py": calculator.CODE, "units.py": "METRE = 1\n", "README.md": "# Calc\n"}
PARTS = [
    {"title": "Store the sums", "body": "Keep each in a list.", "depends_on": []},
    {"title": "Show the sums", "body": "Print that list.", "depends_on": [1]},
]
REVIEW = "Name it in capitals."
# The first words that an agent was given decide what it writes.
EDITS = {
    REVIEW: call("write_file", path="store.py", content="SUMS = []\n"),
    "Print that list.": call("apply_edit", path="store.py", old="SUMS = []", new="SUMS = []\nprint(SUMS)"),
    "Keep each in a list.": call("write_file", path="store.py", content="sums = []\n"),
}


def script(seen):
    if seen.role == "manager":
        return call("submit_issues", summary="Storage comes first.", issues=PARTS)
    edit = next(edit for words, edit in EDITS.items() if words in seen.text)
    return calculator.script([edit, call("finish", summary="Work on the sums")])(seen)


def test_a_large_issue_is_split_and_its_parts_follow_each_other(tmp_path, hosted):
    forge, port = hosted.create(FILES).server, free_port()
    forge.make_bot_admin(hosted.name)
    ann, stranger = hosted.person("ann"), hosted.person("bob", "read")
    with ModelServer(script) as model:
        hook = {
            "FORGEAI_WEBHOOK_SECRET": "0123456789abcdef" * 2,
            "FORGEAI_PUBLIC_URL": f"http://127.0.0.1:{port}",
        }
        forgeai = Installation(tmp_path, forge.environment() | model.environment() | hook).already_migrated()
        forgeai.port = port
        with forgeai:
            follow_the_story(forgeai, hosted, ann, stranger)


def follow_the_story(forgeai, hosted, ann, stranger):
    api = forgeai.add_user("admin", "admin")

    def send(method, path, **body):
        answer = api.request(method, path, json=body)
        assert answer.is_success, answer.text
        return answer.json()

    def listed(path):
        return api.get(path).raise_for_status().json()["items"]

    def until(condition, what):
        return wait_until(condition, lambda: f"{what}:\n{listed('/repos/1/deliveries')}\n{forgeai.output()}")

    def run_in(number, state):
        until(lambda: api.get(f"/runs/{number}").json().get("state") == state, f"run {number} to be {state}")
        return api.get(f"/runs/{number}").json()

    def publish(run):
        send("POST", f"/runs/{run['id']}/approve", commit=run["commit"], override_reason="It has no tests.")
        return run_in(run["id"], "completed")

    def head_of(branch):
        return hosted.server.refs(hosted.name).get(f"refs/heads/{branch}")

    send("POST", "/repos", source=hosted.url)
    send("PATCH", "/repos/1/automation/triggers", enabled=True, owner="admin")
    send("PUT", "/repos/1/hook")

    # The label comes while the worker is dead.
    whole = ann.open_issue("[PM] Keep a history", "Store every sum, and show them all.")
    stranger.comment(whole, "@forgeai do it")
    until(
        lambda: any("bob" in each["outcome"] for each in listed("/repos/1/deliveries")), "bob to be ignored"
    )
    os.kill(forgeai.worker_pid(), signal.SIGKILL)
    ann.label(whole, "forgeai")
    run_in(1, "completed")
    assert len(ann.issues()) == 1
    send(
        "POST",
        "/runs/1/proposals/accept",
        ids=[each["id"] for each in listed("/runs/1/proposals")],
        start=True,
    )

    storing = run_in(2, "awaiting_publish_approval")
    run_in(3, "blocked")
    _, first, second = ann.issues()
    assert (first["title"], second["title"]) == ("Store the sums", "Show the sums")
    assert f"Depends on: #{first['number']}" in second["body"]
    until(lambda: "blocked" in ann.labels(second["number"]), "the label")
    assert head_of(storing["branch"]) is None

    publish(storing)
    (pull,) = hosted.server.pulls(hosted.name)
    assert pull["draft"] and f"Closes #{first['number']}" in pull["body"]

    ann.review(pull["number"], event="REQUEST_CHANGES", body="One thing.", lines=[("store.py", 1, REVIEW)])
    follow_up = run_in(4, "awaiting_publish_approval")
    assert (follow_up["branch"], head_of(storing["branch"])) == (storing["branch"], storing["commit"])
    assert "-sums = []\n+SUMS = []" in api.get("/runs/4/diff").text
    publish(follow_up)
    assert head_of(storing["branch"]) == follow_up["commit"]
    assert api.get("/runs/3").json()["state"] == "blocked"

    ann.merge(pull["number"])
    run_in(3, "awaiting_publish_approval")
    assert " SUMS = []\n+print(SUMS)" in api.get("/runs/3/diff").text
    until(lambda: "blocked" not in ann.labels(second["number"]), "the label to go")

    # Events are handled in order, so once this last one has been, so has all that ForgeAI caused.
    stranger.comment(second["number"], "@forgeai once more")
    until(
        lambda: sum("bob" in each["outcome"] for each in listed("/repos/1/deliveries")) == 2, "the last event"
    )
    assert len(listed("/runs")) == 4
    assert len(hosted.server.pulls(hosted.name)) == 1 and len(ann.issues()) == 3
    for issue in (whole, first["number"], second["number"]):
        assert [each["user"]["login"] for each in ann.comments(issue)].count(hosted.server.login) == 1
    assert "Traceback" not in forgeai.output()
