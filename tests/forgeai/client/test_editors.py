"""`forgeai acp` as a process, driven by the official SDK's client."""

import asyncio
import logging
import os
from contextlib import asynccontextmanager, closing
from pathlib import Path

import acp
import pytest
from acp import schema

from forgeai.client.chat.conversation import Conversation
from forgeai.client.chat.slash import Seat
from forgeai.client.checkout import Checkout
from forgeai.client.connection import Connection
from forgeai.client.editors.prompts import message_of
from forgeai.client.editors.session import Session
from forgeai.client.editors.updates import diffs_of
from forgeai.client.project import Project
from runs.chat.models import Card
from tests.forgeai.client.terminal import PROGRAM
from tests.support import calculator
from tests.support.loopback_server import CannedServer
from tests.support.model_server import call, hang, http_error, in_order, say


class Editor:
    def __init__(self, answers):
        self.answers, self.updates, self.asked = list(answers), [], []
        self.has_commands = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        if update.session_update == "available_commands_update":
            self.has_commands.set()

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        answer = self.answers.pop(0)
        chosen = {"outcome": "selected", "optionId": answer} if answer else {"outcome": "cancelled"}
        return schema.RequestPermissionResponse.model_validate({"outcome": chosen})

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.updates if update.session_update == kind)

    async def sees(self, words, kind="agent_message_chunk"):
        while words not in self.text(kind):
            await asyncio.sleep(0.02)


@asynccontextmanager
async def editing(*answers, **variables):
    editor = Editor(answers)
    async with (
        asyncio.timeout(240),
        acp.spawn_agent_process(editor, PROGRAM, "acp", env=os.environ | variables) as (agent, _),
    ):
        assert (await agent.initialize(protocol_version=1)).agent_capabilities.load_session
        yield editor, agent


def words(text):
    return schema.TextContentBlock(type="text", text=text)


def selection(uri, text):
    resource = schema.TextResourceContents(uri=uri, text=text)
    return schema.EmbeddedResourceContentBlock(type="resource", resource=resource)


def test_an_editor_works_through_cards_modes_cancels_and_a_restored_session(desk, caplog, tmp_path):
    cwd, calc = str(desk.remote / "docs"), desk.remote / "calc.py"
    desk.model.script = in_order(
        *(call("get_open_file"), calculator.FIX, calculator.BREAK_DOUBLE, say("Done\u202e.")),
        *(calculator.BREAK_DOUBLE, hang(), http_error(400)),
    )

    async def story():
        async with editing("apply", "skip", None) as (editor, agent):
            session = await agent.new_session(cwd=cwd, mcp_servers=[])
            assert session.modes.current_mode_id == "agent"
            await editor.has_commands.wait()

            async def ask(*blocks):
                return (await agent.prompt(session_id=session.session_id, prompt=list(blocks))).stop_reason

            outside = selection((tmp_path / "diary").as_uri(), "private words")
            assert (
                await ask(words("Fix"), selection(f"{calc.as_uri()}#L1:2", "unsaved()"), outside)
                == "end_turn"
            )
            await editor.sees("Done<U+202E>.")
            [diff] = editor.asked[0].content
            assert (diff.path, "a - b" in diff.old_text, "a + b" in diff.new_text) == (str(calc), True, True)
            assert calc.read_text() == calculator.CODE
            await ask(words("/apply"))
            assert calc.read_text() == calculator.CODE.replace("a - b", "a + b")
            assert await ask(words("Again")) == "cancelled"

            await agent.set_session_mode(session_id=session.session_id, mode_id="chat")
            waiting = asyncio.create_task(ask(words("Think")))
            assert await asyncio.to_thread(desk.model.hanging.wait, 60)
            with pytest.raises(acp.RequestError, match="still at work"):
                await ask(words("Meanwhile"))
            with pytest.raises(acp.RequestError, match="still at work"):
                await agent.load_session(cwd=cwd, session_id=session.session_id, mcp_servers=[])
            await agent.cancel(session_id=session.session_id)
            assert await waiting == "cancelled"
            with pytest.raises(acp.RequestError, match="/retry"):
                await ask(words("Fail"))
            (desk.remote / "link.py").symlink_to(".env")
            with pytest.raises(acp.RequestError, match="cannot be shown"):
                await ask(words("Read"), selection((desk.remote / "link.py").as_uri(), "private words"))

            [listed] = (await agent.list_sessions(cwd=cwd)).sessions
            editor.updates.clear()
            loaded = await agent.load_session(cwd=cwd, session_id=listed.session_id, mcp_servers=[])
            assert loaded.modes.current_mode_id == "chat"
            await editor.sees("Fix calc.py:1-2AgainThinkFail", "user_message_chunk")
            calls = [update.status for update in editor.updates if update.session_update == "tool_call"]
            assert calls == ["completed", "completed", "failed", "failed"]
            for unknown in ("999999", "../runs"):
                with pytest.raises(acp.RequestError) as refusal:
                    await agent.load_session(cwd=cwd, session_id=unknown, mcp_servers=[])
                assert refusal.value.code == -32002
            with pytest.raises(acp.RequestError, match=r"not in a git checkout\. Open a checkout"):
                await agent.new_session(cwd=str(tmp_path), mcp_servers=[])
            for odd in ("docs", "/a\0b"):
                with pytest.raises(acp.RequestError, match="absolute path"):
                    await agent.new_session(cwd=odd, mcp_servers=[])

    asyncio.run(story())

    assert list(Card.objects.order_by("pk").values_list("status", flat=True)) == [
        "applied",
        "skipped",
        "skipped",
    ]
    assert "unsaved()" in desk.model.requests[1].last
    assert desk.model.requests[-1].tools == []
    assert "private words" not in desk.everything_stored_or_sent()
    # The SDK logs each line of stdout that is not a message.
    assert [
        each for each in caplog.records if each.name.startswith("acp") and each.levelno >= logging.WARNING
    ] == []


def test_a_bad_token_is_the_protocols_own_error(desk):
    async def story():
        async with editing(FORGEAI_TOKEN="wrong") as (_, agent):
            with pytest.raises(acp.RequestError, match="Check FORGEAI_TOKEN") as refusal:
                await agent.new_session(cwd=str(desk.remote), mcp_servers=[])
            assert refusal.value.code == -32000

    asyncio.run(story())


def test_odd_addresses_are_left_out_and_a_secret_stays_on_this_machine(tmp_path):
    project = Project({}, Checkout(tmp_path))
    (tmp_path / "src").mkdir()
    odd = ["file://[", f"{tmp_path.as_uri()}/a%00b/c", f"file://elsewhere{tmp_path}/a.py"]
    uris = [*odd, (tmp_path / "src").as_uri(), (tmp_path / ".env").as_uri()]
    message = message_of([selection(uri, "private words") for uri in uris], project)
    assert message == ("src  .env", {"path": ".env"}, odd)


def test_a_change_of_mode_does_not_end_a_prompt_under_way(tmp_path):
    with (
        CannedServer(body={"id": 1, "is_busy": False}) as server,
        closing(Connection(server.url, "token", print)) as connection,
    ):
        conversation = Conversation(connection, {"id": 1, "is_busy": True})
        session = Session(None, Seat(conversation, Project({})), tmp_path)
        asyncio.run(session.set_mode("auto"))
    assert (conversation.chat["is_busy"], session.mode) == (True, "auto")


def test_hidden_characters_in_a_card_are_spelt_out():
    [shown] = diffs_of({"diff": "+a\u202e\u00a0", "paths": ["a", "b"]}, Path("/r"))
    assert "+a<U+202E><U+00A0>" in shown.content.text


def test_a_card_that_is_more_than_text_is_shown_as_its_patch():
    patch = "diff --git a/a b/a\nnew file mode {}\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+```\n"
    [text], [link] = (
        diffs_of({"diff": patch.format(mode), "paths": ["a"]}, Path("/r")) for mode in (100644, 120000)
    )
    assert (text.path, text.old_text, text.new_text) == ("/r/a", None, "```\n")
    assert link.content.text == f"````diff\n{patch.format(120000)}````\n"
