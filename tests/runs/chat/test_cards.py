from dataclasses import replace
from random import Random

import pytest

from policy import StoppedError
from runs.chat import actions
from runs.chat.worker.journal import ChatJournal
from runs.core.errors import ConflictError
from runs.core.states import State, can_move
from runs.repos.models import Repository
from runs.reviews.patches import BINARY_NOTE, parse_patch
from tests.support import calculator
from tests.support.calculator import ADD_TEST, BREAK_DOUBLE, FIX
from tests.support.model_server import call, calls, say

READ = call("read_file", path="calc.py")
DONE = say("Done.")
TOKEN = f"ghp_{'a1B2' * 9}"


def test_each_edit_waits_for_its_own_card(talk, workshop):
    talk.start(calls(READ, FIX, BREAK_DOUBLE, READ), DONE, mode="agent")
    chat = talk.say("Fix add")
    first = talk.card
    assert (chat.phase, chat.run.state, chat.run.lease, talk.patch) == ("card", "awaiting_input", "", "")
    assert first.title == "Edit calc.py" and "-    return a - b\n+    return a + b\n" in first.diff
    with pytest.raises(ConflictError, match="card is waiting"):
        talk.ask(actions.send_message, "Hurry")

    assert talk.apply().status == "applied" and talk.patch == first.diff
    with pytest.raises(ConflictError, match="applied already"):
        talk.ask(actions.apply_card, first.pk)

    chat = talk.do(actions.skip_card, talk.card.pk, comment="Leave double alone")
    assert talk.patch == first.diff and chat.phase == "idle" and chat.changed_paths == ["calc.py"]
    assert "skipped" in talk.seen.last and "Leave double alone" in talk.seen.last
    assert talk.texts("tool", "card") == ["read_file calc.py", *["Edit calc.py"] * 2, "read_file calc.py"]
    assert len(workshop.model.requests) == 2
    assert [len(workshop.audited(f"chat.card_{what}")) for what in ("accepted", "applied", "skipped")] == [
        1
    ] * 3


def test_what_is_refused_or_cannot_be_shown_whole_gets_no_card(talk, monkeypatch):
    monkeypatch.setattr("runs.chat.worker.cards.MAX_DIFF_CHARS", 1_000)
    refused = [
        call("run_tests", selectors=[f"test_calc.py::{TOKEN}"]),
        call("run_command", command="ls"),
        call("write_file", path=".env", content="A=1"),
        call("write_file", path="key.py", content=f"KEY = '{TOKEN}'\n"),
        call("write_file", path="long.txt", content="line\n" * 300),
        call("apply_edit", path="calc.py", old="not there", new="x"),
    ]
    talk.start(calls(*refused), DONE, mode="agent", auto_apply=True, files=calculator.FILES)
    chat = talk.say()
    assert not chat.cards.exists() and talk.patch == "" and "run_command" not in talk.seen.tools
    assert talk.events("denied")[0].data["rule"] == "commands-off"
    assert "looks like a secret" in talk.seen.last and "too many to show" in talk.seen.last


def test_a_secret_beside_an_edit_is_blanked_in_the_card_and_kept_in_the_file(talk):
    talk.start(FIX, DONE, mode="agent", files={"calc.py": f"KEY = '{TOKEN}'\n{calculator.CODE}"})
    talk.say()
    assert " KEY = '[REDACTED]'" in talk.apply().diff and f" KEY = '{TOKEN}'" in talk.patch


def test_a_card_is_readable_where_git_would_give_a_binary_patch(talk):
    files = {
        "wide.txt": f"one\n{TOKEN}\n".encode("utf-16"),
        "big.bin": b"\0\0" + Random(0).randbytes(450_000),
    }
    edits = [call("apply_edit", path="wide.txt", old="one", new=new) for new in (f"{TOKEN}x", "two")]
    talk.start(calls(*edits, call("delete_file", path="big.bin")), DONE, mode="agent", files=files)
    talk.say()
    assert talk.apply().diff.endswith("-one\n+two\n [REDACTED]\n") and "GIT binary patch" in talk.patch
    [deleted] = parse_patch(talk.apply().diff.encode())
    assert list(deleted.notes) == [BINARY_NOTE]
    assert talk.chat.changed_paths == ["big.bin", "wide.txt"] and "looks like a secret" in talk.seen.last


def test_a_rule_added_while_the_card_waits_still_holds(talk):
    talk.start(FIX, DONE, mode="agent")
    talk.say()
    Repository.objects.update(read_only_paths=["calc.py"])
    assert talk.apply().status == "failed" and talk.patch == "" and talk.texts("denied")


def test_only_the_diff_that_was_shown_is_applied(talk):
    talk.start(FIX, DONE, mode="agent")
    talk.say()
    talk.chat.cards.update(tree_after="0" * 40)
    assert talk.apply().status == "failed" and talk.patch == ""


def test_undo_takes_an_edit_back_unless_a_later_one_is_in_the_way(talk):
    move = call("move_file", path="calc.py", to="calc.py/inner.py")
    talk.start(calls(FIX, ADD_TEST, move), DONE, mode="agent", auto_apply=True)
    fix, added, moved = talk.say().cards.order_by("pk")
    assert fix.is_automatic and talk.chat.changed_paths == ["calc.py", "calc.py/inner.py", "test_add.py"]
    with pytest.raises(ConflictError, match=f"Undo that one first: card {moved.pk}"):
        talk.ask(actions.undo_card, fix.pk)

    talk.do(actions.undo_card, moved.pk)
    talk.do(actions.undo_card, fix.pk)
    assert talk.patch == added.diff
    with pytest.raises(ConflictError, match="nothing to undo"):
        talk.ask(actions.undo_card, fix.pk)

    talk.answers(READ, DONE)
    talk.say()
    assert "has undone an edit" in talk.seen.text and "a - b" in talk.seen.last


def test_stopping_at_a_card_skips_it_and_the_chat_goes_on(talk):
    talk.start(calls(FIX, ADD_TEST, READ), DONE, mode="agent")
    talk.say()
    applied = talk.apply()
    talk.ask(actions.stop)
    talk.say("Never mind")
    assert list(talk.chat.cards.order_by("pk").values_list("status", flat=True)) == ["applied", "skipped"]
    assert talk.patch == applied.diff and "Edited calc.py" in talk.seen.text and "Not run" in talk.seen.text
    assert talk.texts("reply")[-1] == "Done."


@pytest.mark.parametrize("dies_before", ["record_step", "record_answer"])
def test_a_worker_that_dies_applies_no_card_twice(talk, workshop, monkeypatch, settings, dies_before):
    def die(*_):
        raise StoppedError

    talk.start(call("apply_edit", path="calc.py", old="a * 2", new="a * 2 + 1"), DONE, mode="agent")
    talk.say()
    with monkeypatch.context() as patched:
        patched.setattr(ChatJournal, dies_before, die)
        card = talk.apply()
    assert workshop.run.state == "coding"
    settings.FORGEAI = replace(settings.FORGEAI, data_dir=settings.FORGEAI.data_dir / "empty")
    workshop.work()
    assert talk.patch == card.diff and len(workshop.audited("chat.card_applied")) == 1
    assert "Edited calc.py" in talk.seen.last
    assert talk.texts("reply")[-1] == "Done." and len(workshop.model.requests) == 2


def test_a_command_always_waits_and_what_it_changes_can_be_undone(talk, workshop):
    commands = [
        call("run_command", command=f"echo {TOKEN}"),
        call("run_command", command="echo hi > made.txt"),
    ]
    options = {"files": calculator.FILES, "project": {"command_mode": "on"}}
    talk.start(calls(*commands, call("run_tests")), DONE, mode="agent", auto_apply=True, **options)
    talk.say()
    assert talk.card.command == "echo hi > made.txt" and not talk.texts("output", "tests")
    ran = talk.apply()
    assert "Exit code 0" in ran.result and "+hi" in ran.diff and talk.patch == ran.diff
    assert "pytest" in talk.card.command and not talk.texts("tests")
    assert "1 passed" in talk.apply().result
    assert talk.do(actions.undo_card, ran.pk).changed_paths == []


def test_a_chat_has_no_way_to_publishing():
    reached = {State.QUEUED}
    for _ in State:
        reached |= {
            target
            for target in State
            for state in reached
            for left in reached
            if can_move(state, target, left=left, is_chat=True)
        }
    assert State.CODING in reached
    assert not reached & {State.VERIFYING, State.AWAITING_PUBLISH_APPROVAL, State.PUBLISHING}
