"""Exploring, compacting and caching: what keeps a long task within a model's window and its budget."""

import json
from dataclasses import replace
from itertools import pairwise
from os.path import commonprefix

import pytest

from runs.agent import loop
from runs.core import actions
from runs.core.models import Turn
from runs.pipeline.exploring import MAX_EXPLORER_TURNS
from tests.runs.pipeline.agent_support import (
    FENCED,
    TOO_LONG,
    lose_the_worker_after_each_model_call,
    notes,
    set_window,
    while_a_person_writes,
    work_until_it_waits,
)
from tests.support.calculator import CODE, FINISH, FIX, PLAN, script
from tests.support.model_server import call, calls, http_error, in_order, raw_call, say

WINDOW = 12_000
PAGES = {f"page{n}.txt": "".join(f"page {n} line {i} {'x' * 40}\n" for i in range(100)) for n in range(12)}
FILES = {"calc.py": CODE, "giant.txt": f"{'y' * 200}\n" * 140, **PAGES}
READS = [call("read_file", path=path) for path in PAGES]
SUMMARY = say("NOTES: the pages hold nothing.")


def with_coder(*answers, summariser=SUMMARY):
    """By request, since a compaction changes the number of replies that a request holds."""
    roles = {"coder": in_order(*answers), None: in_order(summariser)}
    return lambda seen: roles.get(seen.role, script())(seen)


def test_the_explorer_has_its_own_context_and_no_call_is_paid_twice_after_a_kill(workshop, monkeypatch):
    forbidden = [
        call("write_file", path="x.py", content="x"),
        call("explore", question="Deeper?"),
        call("ask_user", question="Anyone?"),
        call("run_tests"),
    ]
    explorer = [calls(call("read_file", path="calc.py"), *forbidden), call("submit_answer", answer="Line 2.")]
    coder = [calls(FIX, call("explore", question="Where is add?")), FINISH]
    workshop.queue(script(coder, explorer=explorer), files=FILES, task="Private task")
    lose_the_worker_after_each_model_call(monkeypatch)

    assert work_until_it_waits(workshop) == 7
    first, second = workshop.asked("explorer")
    assert first.tools == ["list_directory", "read_file", "grep_search", "submit_answer", "sem_search"]
    assert "Where is add?" in first.text and "Private task" not in first.text
    assert "return a + b" in second.last
    assert second.last.count("Denied by the rule tool-not-for-role") == len(forbidden)
    told = workshop.asked("coder")[1].last
    assert "The explorer answers:\n<untrusted>\nLine 2.\n</untrusted>" in told
    assert [file.path for file in workshop.evidence().files] == ["calc.py"]
    assert workshop.run.budget.tokens >= sum(len(seen.raw) // 4 for seen in workshop.model.requests)


def test_an_explorer_may_answer_in_words_and_one_that_never_answers_is_stopped(workshop):
    def explorer(seen):
        return say("In calc.py.") if "Short?" in seen.text else call("grep_search", pattern=f"z{seen.turn}")

    planner = [calls(call("explore", question="Short?"), call("explore", question="Endless?")), PLAN]
    run = workshop.start_untested(script([FIX, FINISH], planner, explorer=[explorer]))

    assert (run.state, len(workshop.asked("explorer"))) == (
        "awaiting_publish_approval",
        MAX_EXPLORER_TURNS + 1,
    )
    assert ["One turn is left" in seen.last for seen in workshop.asked("explorer")[-2:]] == [False, True]
    told = workshop.asked("planner")[1].last
    assert "In calc.py." in told and "came to no answer" in told


def test_m5_m6_old_turns_are_summarised_and_any_worker_goes_on_from_either_side(workshop, monkeypatch):
    set_window(monkeypatch, WINDOW)
    first = while_a_person_writes(workshop, "My message.", call("ask_user", question="My question?"))
    workshop.queue(with_coder(first, *READS, FIX, FINISH), files=FILES, task="My task.", plan_approval=True)
    actions.approve_plan(workshop.work().pk, comment="My comment.", actor=workshop.actor)
    run = workshop.work()
    actions.answer_question(run.pk, run.questions.get().pk, "My answer.", actor=workshop.actor)
    before = list(Turn.objects.order_by("pk").values())
    lose_the_worker_after_each_model_call(monkeypatch)
    work_until_it_waits(workshop)

    # The stand-in refuses a call without its result, and a thinking block whose history has changed.
    assert workshop.run.state == "awaiting_publish_approval"
    assert list(Turn.objects.order_by("pk").values())[: len(before)] == before
    asked, summaries = workshop.asked("coder"), workshop.asked(None)
    assert len(asked) == len(READS) + 3
    assert 2 <= len(summaries) == sum("summarised" in note for note in notes(run)) <= 4
    assert "page 0 line 1 " in summaries[0].text and "NOTES" in summaries[1].text
    assert max(len(seen.raw) // 4 for seen in asked) < WINDOW
    last = asked[-1].text
    for kept in ("My task.", "add subtracts", "My comment.", "My message.", "My answer.", "NOTES"):
        assert last.count(kept) == 1 and kept not in FENCED.sub("", last)
    assert "page 0 line" not in last
    assert all(f"page {n} line 99" in asked[n + 2].last for n in range(len(READS)))
    assert b'"signature"' in asked[-1].raw or b'"signature"' in asked[-2].raw


@pytest.mark.parametrize("failure", [http_error(400), say("")], ids=["error", "empty"])
def test_m6_old_turns_are_cut_when_no_summary_comes(workshop, monkeypatch, failure):
    set_window(monkeypatch, WINDOW)
    run = workshop.start(with_coder(*READS[:6], calls(FIX, FINISH), summariser=failure), files=FILES)

    assert run.state == "awaiting_publish_approval"
    last = workshop.asked("coder")[-1].text
    assert "page0.txt" in last and "page 0 line" not in last and "Fix add" in last
    assert any("were cut" in note for note in notes(run))


def test_m6_an_overflow_is_compacted_and_one_that_stays_ends_the_run(workshop):
    answers = [*READS[:3], TOO_LONG, READS[3], TOO_LONG]
    run = workshop.start(with_coder(*answers), files=FILES)

    asked = workshop.asked("coder")
    assert "NOTES" in asked[4].text and len(asked[4].raw) < len(asked[3].raw)
    assert (run.state, len(asked), asked[-1].turn) == ("failed", 8, 0)
    assert "larger context window" in run.reason


def test_m6_one_giant_turn_is_shortened_inside_its_fence_or_dropped(workshop, monkeypatch):
    set_window(monkeypatch, WINDOW)
    read = calls(call("read_file", path="giant.txt"), *READS[:4])
    write = call("write_file", path="big.txt", content="z\n" * 20_000)
    run = workshop.start(with_coder(read, write, FINISH), files=FILES)

    assert (run.state, run.changed_files.get().path) == ("awaiting_publish_approval", "big.txt")
    _, shortened, dropped = workshop.asked("coder")
    assert "characters left out" in shortened.last and "yyy" not in FENCED.sub("", shortened.last)
    assert max(len(shortened.raw), len(dropped.raw)) // 4 < WINDOW / 2


def test_a_call_id_that_comes_again_after_a_compaction_inherits_no_permission(workshop):
    def command(text):
        return raw_call("run_command", json.dumps({"command": text}), id="same")

    answers = [command("echo one"), *READS[:3], TOO_LONG, command("echo two"), FINISH]
    run = workshop.start(with_coder(*answers), files=FILES, project={"command_mode": "ask"})
    actions.answer_command(run.pk, run.command_requests.get().pk, allow=False, actor=workshop.actor)
    run = workshop.work()

    assert (run.state, run.command_requests.get(granted=None).command) == ("awaiting_input", "echo two")


def test_a_conversation_stored_without_notes_under_other_prompts_resumes(workshop, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(loop, "system_prompt", lambda role: "An older prompt.")
        run = workshop.start_untested()
    Turn.objects.update(notes={})
    actions.request_changes(run.pk, comment="Once more.", actor=workshop.actor)
    workshop.model.script = with_coder(call("list_directory"), TOO_LONG, FINISH)

    assert workshop.work().revision.number == 2
    assert all(text in workshop.asked("coder")[-1].text for text in ("Fix add", "Once more.", "NOTES"))


@pytest.mark.parametrize("protocol", ["anthropic", "responses", "chat"])
def test_nine_tenths_of_the_bytes_of_a_thirty_turn_run_repeat_the_request_before(
    workshop, settings, protocol
):
    model, endpoint = workshop.model, workshop.model.endpoint(protocol)
    settings.FORGEAI = replace(
        settings.FORGEAI, model=model.model(protocol), endpoints={endpoint.name: endpoint}
    )
    reads = [call("read_file", path="page0.txt", offset=turn + 1, limit=20) for turn in range(26)]
    reads[10] = while_a_person_writes(workshop, "A message on the way.", reads[10])
    run = workshop.start(script([*reads, FIX, FINISH]), files=FILES)

    bodies = [seen.raw for seen in model.requests]
    assert (run.state, len(bodies)) == ("awaiting_publish_approval", 30)
    prefixes = [commonprefix(pair) for pair in pairwise(bodies)]  # noqa: RUF071 (bytes, not paths)
    repeated = sum(map(len, prefixes)) / sum(map(len, bodies))
    print(f"{protocol}: {repeated:.1%} of the bytes repeat")
    assert repeated >= 0.9
