from datetime import timedelta

import pytest
from django.utils import timezone

from runs.core import actions
from runs.core.models import Run
from runs.pipeline.sweep import sweep
from tests.support.calculator import FINISH, FIX, script
from tests.support.model_server import call, calls, cut_off, http_error, raw_call, say

READ = call("read_file", path="calc.py")
WRONG_KEY = http_error(401, {"type": "error", "error": {"type": "authentication_error", "message": "No."}})


def test_m3_each_kind_of_broken_reply_gets_an_error_and_the_run_goes_on(workshop):
    same_id = raw_call("read_file", '{"path": "calc.py"}', id="twice")
    coder = [
        raw_call("read_file", '{"path": '),
        call("teleport"),
        call("read_file", file="calc.py"),
        say(""),
        calls(same_id, same_id),
        raw_call("list_directory", "{}", id=""),
        FIX,
        FINISH,
    ]
    run = workshop.start_untested(script(coder))

    assert run.state == "awaiting_publish_approval"
    answers = [seen.last for seen in workshop.asked("coder")[1:]]
    assert "not valid JSON" in answers[0]
    assert "no tool named teleport" in answers[1]
    assert "read_file takes: path, offset, limit" in answers[2]
    assert "Your reply was empty" in answers[3]
    assert answers[4].count("return a - b") == 2
    assert "calc.py" in answers[5]


def test_f5_an_edit_that_matches_twice_or_nowhere_changes_nothing(workshop):
    twice = call("apply_edit", path="calc.py", old="return a", new="return b")
    nowhere = call("apply_edit", path="calc.py", old="return a - c", new="return b")
    run = workshop.start_untested(script([twice, nowhere, FINISH]))

    assert (run.state, run.revision) == ("completed", None)
    assert "return a - b" in workshop.asked("coder")[2].last


def test_f6_no_call_of_a_reply_that_was_cut_off_is_run(workshop):
    cut = cut_off(calls(FIX, call("write_file", path="big.py", content="x = 1\n" * 50)))
    run = workshop.start_untested(script([cut, FINISH]))

    assert (run.state, run.revision) == ("completed", None)
    assert "cut off at the token limit" in workshop.asked("coder")[1].last


def test_a_stage_does_not_end_in_the_turn_in_which_an_edit_failed(workshop):
    miss = call("apply_edit", path="calc.py", old="no such text", new="x")
    run = workshop.start_untested(script([calls(miss, FINISH), calls(FIX, FINISH, READ)]))

    assert run.state == "awaiting_publish_approval"
    assert "an earlier call in this turn failed" in workshop.asked("coder")[1].last


@pytest.mark.parametrize(
    ("answers", "requests", "named"),
    [
        ([READ], 4, "repeating the same call"),
        ([call("read_file", path="gone.py", offset=n) for n in range(1, 9)], 4, "the same error"),
        ([READ, call("list_directory")] * 5, 8, "the same 2 calls in turn"),
        ([say("Let me think."), say("Still thinking.")], 2, "talking without calling a tool"),
    ],
)
def test_m2_a_loop_gets_a_nudge_and_then_a_stop_that_names_it(workshop, answers, requests, named):
    run = workshop.start_untested(script(answers))

    assert (run.state, len(workshop.asked("coder"))) == ("failed", requests)
    assert named in run.reason
    assert any(nudge in workshop.asked("coder")[-1].last for nudge in ("in a loop", "called no tool"))


def test_an_outage_pauses_the_run_and_it_resumes_by_itself(workshop):
    run = workshop.start_untested(script([FIX, http_error(529, headers={"Retry-After": "0"})]))
    assert (run.state, run.left_state) == ("paused", "coding")

    sweep()
    assert workshop.reload().state == "paused"

    Run.objects.update(resume_at=timezone.now() - timedelta(seconds=1))
    workshop.model.script = script([FIX, FINISH])
    sweep()
    assert workshop.work().state == "awaiting_publish_approval"
    assert b"+    return a + b" in bytes(workshop.run.revision.diff)


def test_a_wrong_key_stops_at_once_with_the_remedy(workshop):
    run = workshop.start_untested(script(planner=[WRONG_KEY]))
    assert (run.state, len(workshop.model.requests)) == ("failed", 1)
    assert "ANTHROPIC_API_KEY" in run.reason


def test_a_key_that_stops_working_loses_no_work(workshop):
    run = workshop.start_untested(script([FIX, WRONG_KEY]))
    assert (run.state, run.resume_at) == ("paused", None)

    workshop.model.script = script([FIX, FINISH])
    actions.resume(run.pk, actor=workshop.actor)
    assert workshop.work().state == "awaiting_publish_approval"


def test_only_the_first_fifty_calls_of_a_turn_run(workshop):
    writes = [call("write_file", path=f"{number}.txt", content="x") for number in range(52)]
    workshop.start_untested(script([calls(*writes), FINISH]))
    assert len(workshop.evidence().files) == 50
