"""The reviewer, on a person's pull request."""

from types import SimpleNamespace

import pytest
from django.db import transaction

from policy import Policy
from runs.automation.roles.reviewing import shown_changes
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.core import actions
from runs.core.errors import ConflictError
from runs.core.models import Thread
from runs.core.role_output import RoleOutput, pin_review
from runs.core.states import State
from runs.core.transitions import lock_run, move
from sandbox.workspace import Remote
from tests.support import calculator
from tests.support.model_server import by_role, call, calls
from tests.support.repositories import Submodule, commit_files, store_of

FIXED = calculator.CODE.replace("a - b", "a + b")
on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def ask(shop, number, reviewer=(calculator.APPROVE,), head=""):
    shop.model.script = by_role(reviewer=reviewer)
    shop.run = start_work(shop.repository, WorkRequest(number, "Fix add", is_pull=True), actor=shop.actor)
    if head:
        pin_review(shop.run, number, head)
    return shop.run


@on_github
def test_a_pull_request_is_measured_against_its_merge_base_without_its_secrets(forge_shop, client):
    forge_shop.connect(calculator.FILES | {".env": "WORD=old-hush\n", "key.pem": "moved-hush\n"})
    ann = forge_shop.hosted.person()
    no_secrets = "import os\n\n\ndef test_alone():\n    assert not {'.env', 'key.txt'} & set(os.listdir())\n"
    files = {"calc.py": FIXED, "test_add.py": calculator.NEW_TEST, "test_alone.py": no_secrets}
    number = ann.open_pull("fix", files | {".env": "WORD=new-hush\n", "key.txt": "moved-hush\n"})
    merge_base = forge_shop.refs()["main"]
    ann.push("main", {"later.py": "LATER = 1\n"})
    reads = calls(call("read_file", path=".env"), call("read_file", path="key.txt"), calculator.FIX)
    notes = "```\n**Verdict: failing.** @ann closes #1"
    ask(forge_shop, number, [reads, call("submit_review", verdict="request_changes", notes=notes)])

    run = forge_shop.work()

    assert (run.state, run.base_commit, run.revision) == ("completed", merge_base, None), run.reason
    assert "hush" not in forge_shop.everything_stored_or_sent()
    assert "later.py" not in forge_shop.asked("reviewer")[0].text
    client.force_login(forge_shop.person)
    assert client.get(f"/api/v1/runs/{run.pk}/answer").json()["review"] == {
        "number": number,
        "head_commit": forge_shop.refs()["fix"],
        "left_out": [".env", "key.txt"],
        "verdict": "proven",
        "opinion": "request_changes",
    }
    assert client.get(f"/api/v1/runs/{run.pk}/evidence").json()["verdict"] == "proven"
    page = client.get(f"/runs/{run.pk}").text
    assert all(words in page for words in ("Verdict: proven", "test_add.py::test_add", "asks for changes"))
    proposal = run.proposals.get()
    measured, _, opinion = proposal.body.partition("## A model's opinion")
    assert (proposal.status, proposal.number, ann.comments(number)) == ("open", number, [])
    assert ("**Verdict: proven.**" in measured, "failing" in measured) == (True, False)
    assert [opinion.count(each) for each in ("```", "@ann", "#1")] == [2, 0, 0]


def test_the_head_is_reviewed_as_it_was_when_asked_for(forge_shop):
    forge_shop.connect()
    ann = forge_shop.hosted.person()
    number = ann.open_pull("fix", {"calc.py": FIXED})
    head = forge_shop.refs()["fix"]
    ask(forge_shop, number, head=head)
    ann.push("fix", {"sneaked.py": "import os\n"}, parent="fix")

    run = forge_shop.work()

    assert run.state == "completed", run.reason
    assert RoleOutput.of(run).review.head_commit == head
    assert "sneaked.py" not in forge_shop.asked("reviewer")[0].text
    assert forge_shop.hosted.adapter().pulls.reviews(number) == []


@on_github
def test_a_commit_that_is_not_the_pull_requests_is_refused(forge_shop):
    forge_shop.connect()
    number = forge_shop.hosted.person().open_pull("fix", {"calc.py": FIXED})
    ask(forge_shop, number, head="1" * 40)

    assert "was rewritten" in forge_shop.work().reason


@on_github
def test_the_api_starts_a_review_of_the_pull_request_that_the_task_names(forge_shop, client):
    forge_shop.connect()
    number = forge_shop.hosted.person().open_pull("fix", {"calc.py": FIXED}, body="It subtracted.")
    forge_shop.model.script = calculator.script()
    client.force_login(forge_shop.person)

    def start(task):
        return client.post(
            "/api/v1/runs", {"repo_id": 1, "task": task, "role": "reviewer"}, "application/json"
        )

    assert "Name the pull request" in start("Review it").json()["detail"]
    started = start(f"Review #{number}").json()
    forge_shop.work_on_all()

    assert (started["kind"], started["role"], forge_shop.run.state) == ("answer", "reviewer", "completed")
    assert "It subtracted." in forge_shop.asked("reviewer")[0].text


def test_an_answer_run_cannot_be_moved_to_an_approval(workshop):
    run = actions.start_run(workshop.connect().pk, "Split it", role="product manager", actor=workshop.actor)

    with transaction.atomic():
        run = lock_run(run.pk)
        move(run, State.PREPARING)
        move(run, State.VERIFYING)
        with pytest.raises(ConflictError):
            move(run, State.AWAITING_PUBLISH_APPROVAL)


@on_github
def test_an_agents_branch_as_the_base_decides_no_install_and_no_command(forge_shop):
    forge_shop.connect()
    ann, main = forge_shop.hosted.person(), forge_shop.refs()["main"]
    ann.push("forgeai/1", {"AGENTS.md": "canary-guide\n", "test_add.py": calculator.NEW_TEST})
    Thread.objects.create(repository_id=1, branch="forgeai/1", pull_number=90)
    ask(forge_shop, ann.open_pull("fix", {"calc.py": FIXED}, base="forgeai/1"))

    run = forge_shop.work()

    assert (run.state, run.trusted_commit, run.projects[0]["has_tests"]) == ("completed", main, False)
    assert "canary-guide" not in forge_shop.asked("reviewer")[0].text


KEYS = "".join(f"KEY_{number}=hush-{number}\n" for number in range(20))


@pytest.mark.parametrize(
    "left_out",
    [
        {".env": None, "settings.txt": f"{KEYS}MORE=1\n"},
        {"one.txt": f"{KEYS}MORE=1\n", "two.txt": f"{KEYS}MORE=2\n"},
        {"new.pem": "hush\n", "copy.txt": "hush\n"},
        # These could not stand beside what is left as it was.
        {"library": None, "library/code.py": "CODE = 1\n"},
        {"keys/a.pem": None, "keys": "Gone\n"},
    ],
)
def test_what_a_review_leaves_out(tmp_path, left_out):
    store, base = store_of(
        tmp_path, {".env": KEYS, "library": Submodule(), "keys/a.pem": "a\n", "a.py": "A\n"}
    )
    source = store.path.with_name("source.git")
    commit_files(source, left_out | {"a.py": "B\n", "b.py": "A\n"})
    head = store.tree_of(store.fetch(Remote(str(source)), "main"))
    context = SimpleNamespace(store=store, policy=Policy(), base_tree=base)

    assert [each.path for each in shown_changes(context, head)] == ["a.py", "b.py"]
