"""One turn's calls, and what a model is shown of results, with no database behind them."""

import json
from types import SimpleNamespace

import pytest

from policy import CommandMode, CommandRules, Policy, Redactor, Role
from runs.agent.compaction import Cut, fair_share
from runs.agent.history import Compaction, Entry, Notes
from runs.agent.loop import Agent
from runs.agent.suite_text import MAX_EXPLAINED, describe_suite
from runs.agent.toolbox import Toolbox
from runs.core.evidence import CaseNote, Comparison
from runs.pipeline.proof.wording import case_lists
from runs.providers import Reply, Stop, ToolCall, ToolResult, UserTurn
from sandbox.results import CaseResult, Ending, Outcome, SuiteResult
from sandbox.workspace import Workspace
from tests.support.repositories import store_of

FILES = {"a.txt": "one\n", "long.txt": f"{'x' * 50}\n" * 400, "CODEOWNERS": "* @owner\n"}
TESTS, COMMAND, EXPLORE = (
    ("run_tests", {}),
    ("run_command", {"command": "ls"}),
    ("explore", {"question": "?"}),
)


@pytest.fixture
def turn(tmp_path):
    policy = Policy(commands=CommandRules(mode=CommandMode.ON))
    ended = SimpleNamespace(ending=Ending.EXITED, exit_code=0, seconds=0, output="", edits=(), notes=())
    bench = SimpleNamespace(run_tests=lambda *_: "tested", run_command=lambda *_: ended)
    workspace = Workspace(*store_of(tmp_path, FILES), policy)
    toolbox = Toolbox(Role.CODER, policy, workspace, Redactor(), bench, True, lambda *_: "explored")

    def run(*calls, window=200_000):
        journal = SimpleNamespace(entries=[], record_step=lambda _: None, context_window=lambda _: window)
        made = [
            ToolCall(id=str(n), name=name, arguments=json.dumps(given))
            for n, (name, given) in enumerate(calls)
        ]
        steps = Agent(toolbox, journal, "").run_calls(Reply(calls=tuple(made), stop=Stop.END))
        return [step.content or step.lead for step in steps]

    return run


def test_nothing_runs_on_a_tree_that_lacks_a_failed_edit(turn):
    _, tests, command = turn(("apply_edit", {"path": "a.txt", "old": "two", "new": "x"}), TESTS, COMMAND)
    assert tests == command and "an edit earlier in this turn failed" in tests
    denied, missing = ("write_file", {"path": "CODEOWNERS", "content": ""}), ("read_file", {"path": "gone"})
    assert turn(denied, missing, TESTS)[-1] == "tested"


def test_an_explorer_may_come_before_a_command_or_after_it(turn):
    assert turn(COMMAND, EXPLORE)[1] == "explored"
    assert turn(TESTS, EXPLORE, COMMAND) == ["tested", "explored", "Exit code 0, after 0.0 s."]


@pytest.mark.parametrize("files", [{"path": "long.txt"}, {"paths": ["long.txt", "long.txt"]}])
def test_a_read_ends_where_a_small_window_is_full_and_says_how_to_go_on(turn, files):
    assert turn(("read_file", files), window=16_000)[0].endswith("read again with offset=149.]")
    assert "   400\t" in turn(("read_file", files))[0]


def test_a_summariser_with_room_sees_a_long_result_whole():
    result = ToolResult(call_id="1", content=f"{'a' * 5_000}needle{'z' * 9_000}")
    cut = Cut([Entry(UserTurn(results=(result,)), 1, Notes())], Compaction(tail_start=2), 0, 100)
    assert "needle" in cut.request("task", 16_000, Redactor()).turns[0].text
    assert "needle" not in cut.request("task", 8_192, Redactor()).turns[0].text
    assert fair_share([100, 9_000, 5_000], 4_100) == 2_000


def test_one_error_in_many_files_is_told_once_and_leaves_room_for_the_others():
    cases = {
        f"t{n}.py": CaseResult(outcome=Outcome.NOT_COLLECTED, message=f"SyntaxError\nt{n}.py:1\nm.py:9")
        for n in range(MAX_EXPLAINED + 1)
    }
    cases |= {
        name: CaseResult(outcome=Outcome.FAILED, message=f"Unequal\ngot {name}\nt.py:2") for name in "ab"
    }
    text = describe_suite(
        SuiteResult(
            tree="",
            command="",
            ending=Ending.EXITED,
            exit_code=1,
            seconds=0,
            output="",
            cases=cases,
            per_test=True,
            driver="",
            image="",
        )
    )
    assert (text.count("SyntaxError"), text.count("The same error as t0.py.")) == (1, MAX_EXPLAINED)
    assert "got a" in text and "got b" in text


def test_the_evidence_sets_apart_the_added_tests_that_prove_nothing():
    proof, idle = CaseNote(id="proof"), CaseNote(id="idle")
    assert case_lists(Comparison(fixed=(proof,), added=(proof, idle))) == [
        ("Fail on the base's code and pass on the change", (proof,)),
        ("Added, but no proof of the change", (idle,)),
    ]
