"""The stale gate, and hard case R7."""

import shutil

import pytest

from runs.core import actions
from runs.core.actions.automation import change_section
from runs.core.errors import ConflictError
from runs.core.models import Run
from runs.repos.automation.coordination import Coordination
from runs.reviews.selectors import files_of
from tests.support.calculator import APPROVE, CODE, FILES, FINISH, FIX, HONEST_FIX, script
from tests.support.model_server import call
from tests.support.repositories import commit_files, git

FIXED = CODE.replace("a - b", "a + b")
ACROSS = {"calc.py": CODE.replace("a - b", "a - b  # Theirs")}
RESOLVED = FIXED.replace("a + b", "a + b  # Theirs")
RESOLVE = call("write_file", path="calc.py", content=RESOLVED)


def moving(workshop, files, answer):
    def move_and_answer(seen):
        commit_files(workshop.remote, files)
        return answer

    return move_and_answer


def last_told(workshop):
    return workshop.asked("coder")[-1].raw.decode()


def lose_the_disk(settings):
    shutil.rmtree(settings.FORGEAI.data_dir / "git")


def test_a_change_behind_its_base_is_rebased_before_it_is_verified_and_only_once(workshop, settings):
    beside = {"calc.py": None, "sums.py": f"{CODE}\n\nZERO = 0\n"}
    coder, reviewer = [FIX, moving(workshop, beside, FINISH)], [moving(workshop, {"b": "b"}, APPROVE)]
    run = workshop.start_untested(script(coder, reviewer=reviewer))

    assert (
        run.revision.parent == workshop.evidence().base_commit == git(workshop.remote, "rev-parse", "main~")
    )
    assert [file.path for file in files_of(run.revision)] == ["sums.py"]
    assert workshop.states().count("verifying") == 1
    workshop.approve()
    lose_the_disk(settings)
    assert workshop.work().state == "completed"
    assert workshop.refs()[run.revision.branch] == run.revision.commit
    assert git(workshop.remote, "show", f"{run.revision.commit}:sums.py") == f"{FIXED}\n\nZERO = 0"


def test_a_base_that_moves_during_the_review_is_measured_anew_with_no_second_review(workshop):
    theirs = {"test_more.py": "from calc import add\n\n\ndef test_more():\n    assert add(1, 1) == 2\n"}
    run = workshop.start(script(HONEST_FIX, reviewer=[moving(workshop, theirs, APPROVE)]), files=FILES)

    assert run.revision.parent == workshop.refs()["main"]
    assert any("test_more" in case.id for case in workshop.evidence().tests.fixed)
    assert (len(workshop.asked("reviewer")), run.revision.review_verdict) == (1, "approve")


def test_the_projects_follow_the_new_base(workshop):
    theirs = {"calc.py": FIXED, "test_calc.py": FILES["test_calc.py"]}
    run = workshop.start_untested(script([FIX, moving(workshop, theirs, FINISH)]))

    assert run.projects[0]["has_tests"]
    assert (run.state, run.revision) == ("completed", None)
    assert "main already holds this change" in run.reason


def test_with_the_gate_off_nothing_is_rebased(workshop):
    workshop.connect({"calc.py": CODE})
    change_section(1, Coordination, {"stale_gate": False}, actor=workshop.actor)
    run = workshop.start_untested(script([FIX, moving(workshop, ACROSS, FINISH)]))
    workshop.approve()
    assert workshop.work().state == "completed"
    assert run.revision.parent == git(workshop.remote, "rev-parse", "main~")


@pytest.mark.parametrize(
    "half_done",
    [
        call("write_file", path="calc.py", content=RESOLVED.replace("\n\n\n", "\n=======\n\n")),
        call("move_file", path="calc.py", to="hidden.py"),
    ],
)
def test_conflict_markers_never_reach_approval(workshop, half_done):
    run = workshop.start_untested(script([FIX, moving(workshop, ACROSS, FINISH), half_done, FINISH]))
    assert (run.state, run.revision) == ("failed", None)
    assert "still holds a conflict marker" in run.reason


def test_an_edit_does_not_follow_its_file_to_a_protected_path(workshop):
    theirs = {"calc.py": None, ".github/workflows/calc.py": CODE}
    put_back = call("move_file", path="forgeai-conflicts/calc.py", to="calc.py")
    run = workshop.start_untested(script([FIX, moving(workshop, theirs, FINISH), FINISH, put_back, FINISH]))

    assert "which may not be changed" in last_told(workshop)
    assert "is left from a conflict" in last_told(workshop)
    assert [(file.path, file.status) for file in workshop.evidence().files] == [("calc.py", "added")]
    assert run.budget.repairs == 1


def test_r7_an_approved_commit_that_no_longer_merges_is_rebased_and_asked_for_again(workshop, settings):
    workshop.start_untested(script([FIX, FINISH, RESOLVE, FINISH]))
    line = {"path": "calc.py", "first": 6, "last": 6, "text": "    return a + a"}
    actions.edit_lines(workshop.run.pk, commit=workshop.run.revision.commit, **line, actor=workshop.actor)
    approved = workshop.work().revision
    workshop.approve()
    head = commit_files(workshop.remote, ACROSS)
    lose_the_disk(settings)

    run = workshop.work()
    assert (run.state, run.revision.parent, run.budget.repairs) == ("awaiting_publish_approval", head, 0)
    assert workshop.refs() == {"main": head}
    assert workshop.states()[-6:-3] == ["publishing", "verifying", "repairing"]
    for words in ("has moved on", "calc.py: Both sides changed the same lines", "admin edited line 6"):
        assert words in last_told(workshop)
    assert "had an earlier base" in files_of(run.revision, approved.number)[0].remarks[0]
    with pytest.raises(ConflictError):
        actions.approve(run.pk, commit=approved.commit, actor=workshop.actor)

    workshop.approve()
    assert workshop.work().state == "completed"
    assert git(workshop.remote, "show", f"{run.revision.branch}:calc.py") == RESOLVED.strip()


def test_r7_an_approved_change_that_the_base_has_come_to_hold_is_not_pushed(workshop):
    workshop.start_untested()
    workshop.approve()
    head = commit_files(workshop.remote, {"calc.py": FIXED})
    assert (workshop.work().state, workshop.refs()) == ("completed", {"main": head})


def test_r7_nothing_is_rebased_after_the_push(workshop):
    run = workshop.start_untested()
    workshop.approve()
    workshop.work()
    commit_files(workshop.remote, ACROSS)
    git(workshop.remote, "branch", "-D", run.revision.branch)
    Run.objects.update(state="publishing")
    assert (workshop.work().state, workshop.run.revision) == ("completed", run.revision)


def test_a_base_that_cannot_be_seen_costs_no_work(workshop):
    def take_away(seen):
        workshop.remote.rename(workshop.remote.with_name("gone"))
        return FINISH

    run = workshop.start_untested(script([FIX, take_away]))
    assert run.state == "awaiting_publish_approval"
    assert run.events.filter(text__contains="Could not see whether main has moved").exists()
