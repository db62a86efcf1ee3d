import json
import stat
from contextlib import closing

import pytest

from forgeai.client.chat.conversation import Conversation
from forgeai.client.checkout import Checkout
from forgeai.client.commands import workspace
from forgeai.client.commands.explaining import open_file
from forgeai.client.connection import Connection, RefusedError
from forgeai.client.project import Project
from forgeai.client.screen import Screen
from runs.chat.models import Card, Chat
from runs.search.syncing import sync_indexes
from tests.forgeai.client.terminal import CTRL_C, CTRL_D
from tests.support import calculator
from tests.support.loopback_server import CannedServer
from tests.support.model_server import hang, http_error, in_order, say
from tests.support.repositories import commit_files


def statuses():
    return list(Card.objects.order_by("pk").values_list("status", flat=True))


def test_a_person_applies_skips_stops_and_finds_their_history(desk, terminal, monkeypatch, tmp_path):
    history = tmp_path / "history"
    history.touch(mode=0o644)
    monkeypatch.setenv("FORGEAI_HISTORY_FILE", str(history))
    desk.model.script = in_order(calculator.FIX, calculator.BREAK_DOUBLE, say("Done\x1b[2J."), hang())

    person = terminal("chat")
    person.expect(">", then="Fix add\r")
    person.expect("+    return a + b")
    person.expect("[a] Apply, [s] Skip", then="a\n")
    person.expect("+    return a * 3")
    person.expect("[a] Apply, [s] Skip", then="s leave double\n")
    person.expect("Done<U+001B>[2J.")
    person.expect("of the context")
    person.expect(">", then="Think\r")
    assert desk.model.hanging.wait(60)
    person.type(CTRL_C)
    person.expect("Stopped.")
    person.expect(">", then=CTRL_D)

    assert person.status() == 0
    assert desk.model.hung_up.wait(60)
    assert statuses() == ["applied", "skipped"]
    assert "leave double" in desk.model.requests[2].text
    assert ("+Fix add\n" in history.read_text(), stat.S_IMODE(history.stat().st_mode)) == (True, 0o600)


def test_piped_lines_edit_copy_undo_and_propose(desk, forgeai):
    desk.model.script = in_order(calculator.FIX, say("One."), calculator.BREAK_DOUBLE, say("Two."))
    calc = desk.remote / "calc.py"

    done = forgeai("chat", stdin="Fix add\napply\n/apply\nMore\na\n/apply\n/diff\n")
    assert (done.status, done.out.count("One.\n"), "+    return a * 3" in done.out) == (0, 1, True), done.err
    assert calc.read_text() == calculator.CODE.replace("a - b", "a + b").replace("a * 2", "a * 3")

    done = forgeai("chat", "--continue", stdin="/undo\n/apply\n/propose Fix the sign\n")
    assert (done.status, "> Fix add" in done.err) == (0, True), done.err
    assert calc.read_text() == calculator.CODE.replace("a - b", "a + b")
    run = json.loads(forgeai("watch", done.out.split("/runs/")[1].strip(), "--json").out)
    assert run["task"].startswith("Fix the sign")


def test_a_piped_message_never_answers_a_card(desk, forgeai):
    desk.model.script = in_order(calculator.FIX, say("Done."))
    assert forgeai("chat", stdin="Fix add\na second wish\ny\n").status == 3
    assert statuses() == ["pending"]
    assert forgeai("chat", "--resume", Chat.objects.get().pk, stdin="s\n").status == 0
    assert statuses() == ["skipped"]


def test_commands_change_the_chat_and_an_error_fails_a_script(desk, forgeai):
    desk.model.script = in_order(http_error(400), say("Hello."))
    agent = forgeai("chat", stdin="/agent\n/help\n").out.split("\n- ")[1].partition(":")[0]
    lines = [
        "Hi",
        "/retry",
        "/nonsense",
        "/compact",
        f"/agent {agent}",
        "/model anthropic:other",
        "/new",
        "/resume",
    ]

    done = forgeai("chat", "--mode", "chat", stdin="\n".join(lines))

    assert (done.status, "Hello." in done.out, "There is no /nonsense" in done.err) == (1, True, True)
    assert len(desk.audited("chat.compacted")) == 1
    *_, earlier, new = Chat.objects.order_by("pk")
    assert (earlier.title, new.title, new.agent, new.model) == ("Hi", "", agent, "anthropic:other")


@pytest.mark.parametrize(
    ("streamed", "whole", "rest"),
    [("", "Hello", "Hello"), ("Hel", "Hello", "lo"), ("\nHello\n", "Hello", ""), ("Hi", "Hello", "\nHello")],
)
def test_a_reply_repeats_nothing_that_was_streamed(streamed, whole, rest):
    conversation = Conversation(None, {"id": 1})
    events = [
        {"kind": kind, "text": text, "data": {}, "card": None}
        for kind, text in (("delta", streamed), ("reply", whole))
    ]
    assert [conversation._take(event).text for event in events] == [streamed, rest]


def test_explain_takes_the_lines_that_the_person_sees(desk, forgeai, monkeypatch):
    desk.model.script = in_order(say("It doubles."))
    monkeypatch.chdir("docs")
    done = forgeai("explain", "../calc.py:5-6")
    assert (done.status, done.out, "Warning" in done.err) == (0, "It doubles.\n", False), done.err
    assert "a * 2" in desk.model.requests[-1].text

    (desk.remote / "calc.py").write_text(f"import mine\n{calculator.CODE}")
    assert "differ on the server" in forgeai("explain", "../calc.py:1").err
    assert "import mine" in desk.model.requests[-1].text
    (desk.remote / "docs/new.py").write_text("brand = 'new'\n")
    assert forgeai("explain", "new.py").status == 0
    assert "brand = 'new'" in desk.model.requests[-1].text


def test_explain_refuses_bad_places_and_sends_no_secret(desk, forgeai):
    (desk.remote / ".env").write_text("PASSWORD=hunter2\n")
    (desk.remote / "link.py").symlink_to(".env")
    for place in (
        ".env:1",
        "link.py:1",
        "calc.py:0",
        "calc.py:3-2",
        "calc.py:99",
        "docs",
        "none.py:1",
        "../state",
    ):
        assert forgeai("explain", place).status == 1, place
    assert not Chat.objects.exists()


def test_explain_keeps_a_secret_that_the_server_only_calls_missing(tmp_path):
    (tmp_path / ".env").write_text("PASSWORD=hunter2\n")
    with (
        CannedServer(422, {"detail": "No such file."}) as server,
        closing(Connection(server.url, "token", print)) as connection,
        pytest.raises(RefusedError),
    ):
        open_file(connection, Screen(), Project({"id": 1}, Checkout(tmp_path)), ".env", 1, 1, None)


def test_workspace_sync_reads_only_what_has_changed(desk, forgeai, monkeypatch):
    # The worker's chore runs while the command waits.
    monkeypatch.setattr(workspace, "sleep", lambda _: sync_indexes())
    assert "2 files (2 new or changed)" in forgeai("workspace", "sync").out
    commit = commit_files(desk.remote, {"more.py": "x = 1\n"})
    index = json.loads(forgeai("workspace", "sync", "--json").out)
    assert (index["commit"], index["files"], index["new_files"]) == (commit, 3, 1)


def test_a_copy_that_does_not_fit_leaves_the_earlier_one_in_place(desk, forgeai):
    desk.model.script = in_order(calculator.FIX, say("One."), calculator.ADD_TEST, say("Two."))
    (desk.remote / "test_add.py").write_text("mine")
    done = forgeai("chat", "--auto-apply", stdin="Fix add\n/apply\nTest it\n/apply\n")
    assert (done.status, "does not fit" in done.err) == (1, True)
    assert "a + b" in (desk.remote / "calc.py").read_text()
    assert (desk.remote / "test_add.py").read_text() == "mine"
