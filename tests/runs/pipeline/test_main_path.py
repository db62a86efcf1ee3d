import pytest

from runs.core import actions
from runs.core.errors import ConflictError
from tests.support.calculator import (
    ADD_TEST,
    APPROVE,
    BREAK_DOUBLE,
    FILES,
    FINISH,
    FIX,
    HONEST_FIX,
    PLAN,
    script,
)
from tests.support.model_server import call, calls
from tests.support.repositories import git, make_repository

MEND_DOUBLE = call("apply_edit", path="calc.py", old="a * 3", new="a * 2")


@pytest.mark.starts_ahead
def test_a_fix_is_proven_and_goes_out_only_after_its_approval(workshop):
    run = workshop.start()

    assert workshop.states()[-4:] == ["coding", "verifying", "reviewing", "awaiting_publish_approval"]
    evidence = workshop.evidence()
    assert (evidence.verdict, evidence.flags) == ("proven", ())
    assert [case.id for case in evidence.tests.fixed] == ["test_add.py::test_add"]
    assert {suite.purpose: (suite.passed, suite.failed) for suite in evidence.measurements} == {
        "base": (1, 0),
        "change": (2, 0),
        "new_tests_on_base": (1, 1),
        "base_tests_on_change": (1, 0),
    }
    assert workshop.refs() == {"main": run.base_commit}

    workshop.approve()
    run = workshop.work()

    assert run.state == "completed"
    assert workshop.refs() == {"main": run.base_commit, run.revision.branch: run.revision.commit}
    assert git(workshop.remote, "rev-parse", f"{run.revision.commit}^{{tree}}") == evidence.tree


def test_the_stored_diff_is_a_patch_that_gives_the_commits_tree(workshop):
    run = workshop.start_untested()
    git(workshop.remote, "apply", "--index", stdin=bytes(run.revision.diff))
    assert git(workshop.remote, "write-tree") == run.revision.tree


@pytest.mark.starts_ahead
def test_the_coder_sees_its_test_fail_and_then_pass(workshop):
    run_tests = call("run_tests", selectors=["test_add.py"])
    workshop.start(script([calls(ADD_TEST, run_tests), calls(FIX, run_tests), FINISH]))

    _, before, after = (seen.last for seen in workshop.asked("coder"))
    assert "FAILED test_add.py::test_add" in before
    assert "assert -1 == 5" in before
    assert "1 passed, 0 failed" in after


def test_a_failure_goes_back_to_the_coder_for_repair(workshop):
    workshop.start(script([calls(ADD_TEST, FIX, BREAK_DOUBLE), FINISH, MEND_DOUBLE, FINISH]))

    assert workshop.states()[4:7] == ["verifying", "repairing", "verifying"]
    assert "test_calc.py::test_double" in workshop.asked("coder")[2].last
    assert "assert 6 == 4" in workshop.asked("coder")[2].last
    assert workshop.evidence().verdict == "proven"


def test_with_its_repairs_used_up_a_run_comes_to_a_person_as_failing(workshop):
    run = workshop.start(script([BREAK_DOUBLE, FINISH]))

    assert (run.state, run.revision.verdict) == ("awaiting_publish_approval", "failing")
    assert workshop.states().count("repairing") == 2
    assert "**Verdict: failing.**" in run.revision.body


def test_the_reviewer_can_send_a_change_back_and_never_sees_the_coders_claims(workshop):
    def review(seen):
        objection = call("submit_review", verdict="request_changes", notes="It needs a docstring.")
        return APPROVE if "Adds." in seen.text else objection

    document = call(
        "apply_edit", path="calc.py", old="    return a + b", new='    """Adds."""\n    return a + b'
    )
    run = workshop.start_untested(script([FIX, FINISH, document, FINISH], reviewer=[review]))

    assert "It needs a docstring." in workshop.asked("coder")[2].last
    assert run.revision.review_verdict == "approve"
    assert not any("It subtracted." in seen.text for seen in workshop.asked("reviewer"))


def test_asking_for_changes_makes_a_new_revision_and_the_old_commit_stale(workshop):
    run = workshop.start_untested()
    first = run.revision

    actions.request_changes(run.pk, comment="Are you sure?", actor=workshop.actor)
    run = workshop.work()

    assert "Are you sure?" in workshop.asked("coder")[-1].last
    assert (run.revision.number, run.revision.tree, run.revision.parent) == (2, first.tree, first.parent)
    with pytest.raises(ConflictError):
        actions.approve(run.pk, commit=first.commit, override_reason="Fine.", actor=workshop.actor)


def test_a_plan_can_be_sent_back_and_then_approved_with_a_comment(workshop):
    planner = [PLAN, call("submit_plan", plan="A better plan.")]
    run = workshop.start_untested(script([FIX, FINISH], planner=planner), plan_approval=True)
    assert (run.state, workshop.asked("coder")) == ("awaiting_plan_approval", [])

    actions.request_changes(run.pk, comment="Think again.", actor=workshop.actor)
    assert workshop.work().plan == "A better plan."
    assert "Think again." in workshop.asked("planner")[1].last

    actions.approve_plan(run.pk, comment="Keep it short.", actor=workshop.actor)
    assert workshop.work().state == "awaiting_publish_approval"
    assert "A better plan." in workshop.asked("coder")[0].last
    assert "Keep it short." in workshop.asked("coder")[0].last


@pytest.mark.parametrize("coder", [[FINISH], [BREAK_DOUBLE, MEND_DOUBLE, FINISH]], ids=["no edit", "undone"])
def test_m1_done_with_no_change_asks_for_no_approval(workshop, coder):
    run = workshop.start_untested(script(coder))

    assert (run.state, run.revision) == ("completed", None)
    assert "no change" in run.reason
    assert list(workshop.refs()) == ["main"]


@pytest.mark.parametrize("branch", ["master", "trunk", "develop"])
def test_r1_the_default_branch_is_the_base_and_the_target(workshop, branch):
    make_repository(workshop.remote, {"calc.py": FILES["calc.py"]}, branch=branch)
    run = workshop.start_untested()
    assert (run.base, run.revision.base, run.revision.parent) == (branch, branch, workshop.refs()[branch])


def test_a_base_that_does_not_exist_fails_before_any_model_call(workshop):
    run = workshop.start_untested(base="release")
    assert (run.state, workshop.model.requests) == ("failed", [])
    assert "no branch named release" in run.reason


def test_an_install_that_fails_stops_the_run_before_any_model_call(workshop):
    project = {"install_command": "echo no such package; exit 3", "test_command": "true"}
    run = workshop.start(script(HONEST_FIX), project=project)

    assert (run.state, workshop.model.requests) == ("failed", [])
    assert "no such package" in "".join(event.text for event in run.events.all())
