import pytest

from runs.chat import actions
from runs.core import actions as run_actions
from runs.core.errors import ConflictError
from runs.pipeline.pull_request_text import authors_of
from tests.runs.automation.conftest import FILES
from tests.runs.automation.conftest import forge_shop as forge_shop
from tests.runs.automation.test_overlap import look_again, on_github
from tests.runs.chat.conftest import Talk
from tests.support import calculator
from tests.support.calculator import APPROVE, BREAK_DOUBLE, FINISH, FIX
from tests.support.model_server import call, say
from tests.support.repositories import git

DONE = say("Done.")


def test_a_proposal_is_verified_reviewed_and_approved_like_any_change(talk, workshop):
    talk.start(DONE, FIX, DONE, mode="agent", auto_apply=True, project={"plan_approval": True})
    talk.say("Look at add")
    with pytest.raises(ConflictError, match="nothing to propose"):
        talk.ask(actions.propose)
    chat = talk.say("Make it add")
    git(workshop.remote, "commit", "--allow-empty", "-m", "Move on")

    workshop.run = talk.ask(actions.propose, title="Make add add")
    with pytest.raises(ConflictError, match=f"already, as run {workshop.run.pk}"):
        talk.ask(actions.propose)
    workshop.model.script = calculator.script(coder=[BREAK_DOUBLE, FINISH])
    run = workshop.work()
    assert run.state == "awaiting_publish_approval" and run.kind == "change", run.reason
    # It began on the chat's base, and the stale gate brought it up to date.
    assert run.events.filter(text=f"Working from main at {chat.run.base_commit[:12]}.").exists()
    assert (run.revision.parent, run.revision.title) == (workshop.refs()["main"], "Make add add")
    assert bytes(run.revision.diff).decode() == talk.patch
    assert "In the words of `admin`" in run.revision.body
    run.model = "other:default"
    assert authors_of(run) == [chat.run.model]
    assert not workshop.asked("planner") + workshop.asked("coder")
    assert "Make it add" in workshop.asked("reviewer")[0].text and list(workshop.refs()) == ["main"]

    run_actions.request_changes(run.pk, comment="Triple it", actor=workshop.actor)
    diff = bytes(workshop.work().revision.diff).decode()
    assert "a + b" in diff and "a * 3" in diff and "a * 3" not in talk.patch
    workshop.approve()
    run = workshop.work()
    assert run.state == "completed" and workshop.refs()[run.revision.branch] == run.revision.commit


def test_a_proposal_that_the_reviewer_objects_to_is_repaired(talk, workshop):
    talk.start(BREAK_DOUBLE, DONE, mode="agent", auto_apply=True)
    talk.say("Fix add")
    workshop.run = talk.ask(actions.propose)
    verdicts = iter([call("submit_review", verdict="request_changes", notes="add still subtracts"), APPROVE])
    workshop.model.script = calculator.script(coder=[FIX, FINISH], reviewer=[lambda seen: next(verdicts)])
    run = workshop.work()
    assert "repairing" in workshop.states() and b"a + b" in bytes(run.revision.diff)
    assert "made in a chat" in workshop.asked("coder")[0].text


@on_github
def test_a_second_proposal_waits_for_the_first_and_then_holds_only_what_is_new(forge_shop, hosted):
    talk = Talk(forge_shop)
    talk.start(FIX, DONE, BREAK_DOUBLE, DONE, mode="agent", auto_apply=True, files=FILES)
    chat = talk.say("Fix add")
    chats_script, forge_shop.model.script = forge_shop.model.script, calculator.script()
    forge_shop.run = talk.ask(actions.propose)
    forge_shop.work()
    assert forge_shop.publish().pull_request_url

    forge_shop.run, forge_shop.model.script = chat.run, chats_script
    talk.say("Triple it")
    forge_shop.run, forge_shop.model.script = talk.ask(actions.propose), calculator.script()
    assert forge_shop.work().state == "blocked"
    hosted.person().merge(1)
    look_again(forge_shop)
    revision = forge_shop.work().revision
    assert revision.parent == forge_shop.refs()["main"]
    added = [line for line in bytes(revision.diff).splitlines() if line.startswith(b"+ ")]
    assert added == [b"+    return a * 3"]
