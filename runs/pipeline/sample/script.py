"""The sample run's model: fixed replies, in place of a hosted one. Its calls are carried out for real."""

import json
from collections.abc import Callable
from typing import Any

from runs.core.models import SAMPLE_MODEL
from runs.providers import ModelRequest, Reply, Stop, ToolCall

Move = tuple[str, list[tuple[str, dict[str, Any]]]]

LAST_TEST = "def test_somebody_has_to_pay():"
NEW_TEST = """def test_no_cent_is_lost_on_an_uneven_bill():
    assert split_bill(1000, 3) == [334, 333, 333]


"""
BUG = "    return [total // people] * people"
FIX = """    share, left_over = divmod(total, people)
    return [share + 1] * left_over + [share] * (people - left_over)"""
PLAN = """split_bill in bills.py divides with // and drops the remainder.

1. Add a test to test_bills.py: 1000 cents between 3 people.
2. Give one of the left-over cents to each of the first people."""
SUMMARY = """Keep every cent when splitting a bill

split_bill dropped the remainder of the division, so the shares could add up to less than the bill. The \
left-over cents now go to the first people, one each. A new test covers an uneven bill."""
NOTES = "A scripted review, the same every time. The evidence is measured, so judge by that and the diff."

# Keyed by the tool that ends the role's stage.
SCRIPT: dict[str, list[Move]] = {
    "submit_plan": [
        ("", [("grep_search", {"pattern": "split_bill"}), ("read_file", {"path": "bills.py"})]),
        ("", [("submit_plan", {"plan": PLAN})]),
    ],
    "finish": [
        ("", [("read_file", {"path": "test_bills.py"})]),
        (
            "First, a test that shows the bug.",
            [
                ("apply_edit", {"path": "test_bills.py", "old": LAST_TEST, "new": NEW_TEST + LAST_TEST}),
                ("run_tests", {}),
            ],
        ),
        ("Now the fix.", [("apply_edit", {"path": "bills.py", "old": BUG, "new": FIX}), ("run_tests", {})]),
        ("", [("finish", {"summary": SUMMARY})]),
    ],
    "submit_review": [("", [("submit_review", {"verdict": "approve", "notes": NOTES})])],
}
OFF_SCRIPT = "I am a script and cannot act on feedback, so the change stays as it is."


class ScriptedModel:
    def complete(self, request: ModelRequest, *, should_stop: Callable[[], bool]) -> Reply:
        moves = next(SCRIPT[tool.name] for tool in request.tools if tool.name in SCRIPT)
        turn = sum(isinstance(earlier, Reply) for earlier in request.turns)
        text, calls = moves[turn] if turn < len(moves) else (OFF_SCRIPT, moves[-1][1])
        return Reply(
            text=text,
            calls=tuple(
                ToolCall(id=f"scripted_{turn}_{position}", name=name, arguments=json.dumps(arguments))
                for position, (name, arguments) in enumerate(calls)
            ),
            stop=Stop.TOOL_USE,
            model=SAMPLE_MODEL,
        )
