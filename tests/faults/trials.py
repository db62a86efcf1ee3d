"""One run in a repository of its own, which can be held at any point, and what must be true at its end."""

import re
import time
from collections import Counter
from contextlib import closing, suppress

import docker

from sandbox.hardening import RUN_LABEL
from tests.faults.gates import Hold
from tests.support import calculator
from tests.support.docker import containers_of
from tests.support.model_server import call, calls, http_error
from tests.support.waiting import wait_until

SECONDS = 240
NOTE = call("write_file", path="NOTES", content="add adds\n")
WRONG_FIX = call("apply_edit", path="calc.py", old="a - b", new="a / b")
REPAIR = call("apply_edit", path="calc.py", old="a / b", new="a + b")
CODER = (calls(NOTE, calculator.FIX), calculator.FINISH)
REPAIRING_CODER = (calls(NOTE, WRONG_FIX), calculator.FINISH, REPAIR, calculator.FINISH)

TEST = "grep -q 'a + b' calc.py"
# It says so on the timeline, in words that the command's own text lacks, and waits for `open_containers`.
WAIT = "echo waiting at the $(echo gate); until [ -e /tmp/go ]; do sleep 0.2; done"
HELD_TEST = f"{TEST} && {{ {WAIT}; }}"

# Each has the pattern of a request to the forge, and whether the forge acts on it before it is held.
AT_THE_FORGE = {
    "connecting": ("GET .*/repos/acme/{}$", False),
    "fetching": ("POST .*/{}(.git)?/git-upload-pack", False),
    "before_push": ("POST .*/{}(.git)?/git-receive-pack", False),
    "push_unrecorded": ("POST .*/{}(.git)?/git-receive-pack", True),
    "before_pull_request": ("POST .*/{}/pulls$", False),
    "pull_request_unrecorded": ("POST .*/{}/pulls$", True),
}


class Trials(dict):
    """By name. It is also the model stand-in's script, which tells them apart by their task."""

    def __init__(self, forgeai, admin, gate):
        self.forgeai, self.admin, self.gate = forgeai, admin, gate

    def __call__(self, seen):
        return self[re.search(r"Fix add in ([\w-]+)", seen.text)[1]].reply_to(seen)

    def add(self, name, *, gate=None, coder=CODER, **settings):
        self[name] = Trial(self.forgeai, self.admin, gate or self.gate, name, coder, settings)
        return self[name]

    def release_models(self):
        for trial in self.values():
            for hold in trial.model_holds.values():
                hold.release()


class Trial:
    def __init__(self, forgeai, admin, gate, name, coder, settings):
        self.forgeai, self.admin, self.gate, self.name = forgeai, admin, gate, name
        self.script, self.settings = calculator.script(coder), settings
        self.source = gate.create_repository(name, {"calc.py": calculator.CODE})
        self.asked, self.model_holds, self.model_is_away = Counter(), {}, False
        self.repository_id = self.id = self.hold = self.approved = None

    def reply_to(self, seen):
        if self.model_is_away:
            return http_error(503, headers={"retry-after": "0"})
        self.asked[seen.role, seen.turn] += 1
        if hold := self.model_holds.get((seen.role, seen.turn)):
            hold.keep()
        return self.script(seen)

    def hold_model(self, role, turn=0):
        self.hold = self.model_holds[role, turn] = Hold()
        return self

    def hold_forge(self, point):
        pattern, answered = AT_THE_FORGE[point]
        self.hold = self.gate.hold(pattern.format(self.name), answered=answered)
        return self

    def connect(self):
        connected = self.admin.post("/repos", json={"source": self.source})
        assert connected.is_success, connected.text
        self.repository_id = connected.json()["id"]
        if self.settings:
            self.admin.patch(f"/repos/{self.repository_id}", json=self.settings).raise_for_status()
        return self

    def start(self):
        if self.repository_id is None:
            self.connect()
        body = {"repo_id": self.repository_id, "task": f"Fix add in {self.name}"}
        self.id = self.admin.post("/runs", json=body).raise_for_status().json()["id"]
        return self

    def read(self, column):
        return self.forgeai.query(f'SELECT "{column}" FROM core_run WHERE id = {self.id}')[0][0]

    def events(self, kind):
        statement = (
            f"SELECT text FROM core_event WHERE run_id = {self.id} AND kind = '{kind}' ORDER BY number"
        )
        return [text for (text,) in self.forgeai.query(statement)]

    def story(self):
        rows = self.forgeai.query(
            f"SELECT text, data FROM core_event WHERE run_id = {self.id} ORDER BY number"
        )
        return "\n".join([self.name, *map(str, rows), self.forgeai.output()[-6000:]])

    def until(self, condition):
        # Each look costs a new connection to the database.
        return wait_until(lambda: condition() or time.sleep(0.2), self.story, SECONDS)

    def wait_for(self, state):
        """Sits out pauses that end by themselves."""

        def arrived():
            ((now, resume_at),) = self.forgeai.query(
                f"SELECT state, resume_at FROM core_run WHERE id = {self.id}"
            )
            is_stuck = now in ("failed", "completed") or (now == "paused" and resume_at is None)
            assert now == state or not is_stuck, self.story()
            return now == state

        self.until(arrived)
        return self

    def wait_for_pause(self):
        """Returns its reason. The timeline keeps it, though the pause may be over before the test looks."""
        statement = (
            f"SELECT data ->> 'reason' FROM core_event WHERE run_id = {self.id} AND kind = 'state' "
            "AND data ->> 'state' = 'paused' ORDER BY number"
        )
        return self.until(lambda: self.forgeai.query(statement))[0][0]

    def wait_until_held(self, times=1):
        """With no hold of its own, in a container."""
        if self.hold:
            self.hold.wait(self.story)
        else:
            self.until(lambda: "".join(self.events("output")).count("waiting at the gate") >= times)
        return self

    def containers(self):
        ((installation,),) = self.forgeai.installation_keys()
        key = self.read("key")
        return [each for each in containers_of(installation) if each["Labels"][RUN_LABEL] == key]

    def open_containers(self):
        with closing(docker.from_env()) as client:
            for container in self.containers():
                with suppress(docker.errors.APIError):
                    client.api.exec_start(client.api.exec_create(container["Id"], ["touch", "/tmp/go"]))
        return self

    def branches(self):
        refs = self.gate.forge.refs(self.name)
        return {ref: commit for ref, commit in refs.items() if ref.startswith("refs/heads/forgeai")}

    def approve(self):
        self.wait_for("awaiting_publish_approval")
        self.out_before_approval = (self.branches(), self.gate.forge.pulls(self.name))
        self.approved = self.admin.get(f"/runs/{self.id}").json()["commit"]
        body = {"commit": self.approved, "override_reason": "I have read it."}
        self.admin.post(f"/runs/{self.id}/approve", json=body).raise_for_status()
        return self

    def check_end(self, *, repeated=()):
        """`repeated` has the model calls, as (role, turn), that were in flight and so are made twice."""
        if self.approved is None:
            self.approve()
        self.wait_for("completed")
        run = self.admin.get(f"/runs/{self.id}").json()

        assert self.out_before_approval == ({}, [])
        assert self.branches() == {f"refs/heads/{run['branch']}": self.approved}
        (pull,) = self.gate.forge.pulls(self.name)
        assert (pull["draft"], pull["head"]["ref"]) == (True, run["branch"])
        assert run["pull_request_url"].endswith(f"/{pull['number']}")
        audited = self.forgeai.query(
            f"SELECT action FROM audit_auditentry WHERE run_id = {self.id} ORDER BY id"
        )
        steps = ["run.approved", "branch.pushed", "run.published"]
        assert [action for (action,) in audited if action in steps] == steps

        diff = self.admin.get(f"/runs/{self.id}/diff").text
        assert ("+    return a + b" in diff, "+add adds" in diff) == (True, True), diff
        assert run["verdict"] == ("proven" if "test_command" in self.settings else "unverified"), self.story()
        assert self.asked - Counter(self.asked.keys()) == Counter(repeated), self.story()
        assert self.events("state").count("Repairing") == (("coder", 2) in self.asked), self.story()
        self.until(lambda: self.containers() == [])
