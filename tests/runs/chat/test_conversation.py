import json
from dataclasses import replace

import pytest

from policy import OutageError, UserError
from runs.budgets.models import Budget
from runs.chat import actions
from runs.chat.actions import OpenFile
from runs.chat.worker import streaming
from runs.chat.worker.stages import chat_of
from runs.core.errors import ConflictError, ForbiddenError
from runs.pipeline.context import RunContext
from runs.pipeline.leases import Lease
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support.calculator import FIX
from tests.support.model_server import call, hang, http_error, in_order, say
from tests.support.ollama_server import OllamaServer, lines
from tests.support.waiting import wait_until


def test_a_plain_chat_has_no_tools_and_waits_between_turns(talk, workshop):
    talk.start(say("It subtracts."), say("Change the sign."))
    chat = talk.say("Explain this", open_file=OpenFile("calc.py", 1, 2))

    assert talk.seen.tools == [] and "return a - b" in talk.seen.last and "a * 2" not in talk.seen.text
    assert (chat.phase, chat.title, chat.run.state) == ("idle", "Explain this", "awaiting_input")
    assert not chat.run.lease
    stats = talk.events("reply")[0].data["stats"]
    assert stats["input_tokens"] + stats["output_tokens"] == chat.run.budget.tokens > 0
    assert stats["context_share"] == round(chat.run.budget.tokens / stats["context_window"], 4)
    assert stats["tokens_per_second"] > 0 and stats["model"] == workshop.model.model()

    talk.say("And the fix?")
    assert "It subtracts." in talk.seen.text
    assert talk.texts("user", "reply") == [
        "Explain this",
        "It subtracts.",
        "And the fix?",
        "Change the sign.",
    ]


def test_only_so_many_turns_are_sent_again_and_a_summary_stands_for_older_ones(talk):
    talk.start(
        *map(say, ["r-one", "r-two", "r-three", "the-notes", "r-four", "r-five", "r-six"]), turns_resent=1
    )
    for text in ("m-one", "m-two", "m-three"):
        talk.say(text)
    assert "m-two" in talk.seen.text and "r-two" in talk.seen.text and "-one" not in talk.seen.text

    talk.do(actions.compact)
    assert "m-three" in talk.seen.text and "r-one" not in talk.seen.text
    talk.say("m-four")
    assert "the-notes" in talk.seen.text and "-three" not in talk.seen.text

    talk.ask(actions.change_settings, turns_resent=20)
    talk.say("m-five")
    assert all(word in talk.seen.text for word in ("the-notes", "m-four", "r-four"))
    assert "-three" not in talk.seen.text

    talk.ask(actions.change_settings, turns_resent=0)
    talk.say("m-six")
    assert "the-notes" not in talk.seen.text and "-five" not in talk.seen.text


def test_a_long_conversation_is_summarised_by_itself(talk, workshop, monkeypatch):
    monkeypatch.setattr("runs.pipeline.model_choice.window_of_model", lambda model: 4_000)
    talk.start(lambda seen: say("the-notes" if "Write the notes" in seen.last else "Yes."), turns_resent=3)
    for number in range(7):
        talk.say(f"m-{number} {'word ' * 600}")
        assert talk.seen.text.count(f"m-{number} ") == 1
    assert "the-notes" in talk.seen.text and "m-3 " not in talk.seen.text
    assert talk.texts("reply", "error") == ["Yes."] * 7


def test_a_failed_summary_takes_nothing_away(talk):
    talk.start(say("r-one"), say(""), say("r-two"))
    talk.say("m-one")
    talk.do(actions.compact)
    talk.say()
    assert "no summary" in talk.texts("error")[0] and "r-one" in talk.seen.text


@pytest.mark.parametrize("failure", [http_error(503), say("")])
def test_no_turn_is_cut_when_the_summariser_fails(talk, monkeypatch, failure):
    monkeypatch.setattr("runs.pipeline.model_choice.window_of_model", lambda model: 4_000)
    talk.start(lambda seen: failure if "Write the notes" in seen.last else say("Yes."))
    while not talk.texts("error"):
        talk.say(f"m-{len(talk.texts('user'))} {'word ' * 600}")
        assert not talk.texts("note")
    talk.answers(lambda seen: say("knows-first" if "m-0" in seen.text else "Yes."))
    talk.do(actions.resume)
    assert "knows-first" in talk.seen.text and talk.texts("reply")[-1] == "Yes."


def test_a_turn_stopped_at_a_card_can_be_resumed_in_chat_mode(talk):
    talk.start(FIX, say("In words, then."), mode="agent")
    talk.say()
    talk.ask(actions.stop)
    talk.ask(actions.change_settings, mode="chat")
    talk.do(actions.resume)
    assert talk.texts("reply")[-1] == "In words, then." and talk.patch == ""


def test_a_cap_that_an_earlier_turn_reached_does_not_keep_a_later_one_from_resuming(talk):
    talk.start(say("Yes."))
    Budget.objects.update(reached="cost")
    talk.ask(actions.send_message, "Shorter")
    talk.ask(actions.stop)
    talk.do(actions.resume)
    assert talk.texts("reply") == ["Yes."]


def test_mode_model_and_agent_change_between_turns(talk):
    talk.start(call("read_file", path="calc.py"), say("Read."), FIX, say("Fine."), mode="agent")
    talk.say()
    talk.ask(actions.change_settings, mode="chat", model="anthropic:claude-other")
    chat = talk.say()
    assert talk.seen.body["model"] == "claude-other" and b"tool_use" not in talk.seen.raw
    assert "a - b" in talk.seen.text
    # It called a tool that it was not offered.
    assert chat.phase == "idle" and not chat.cards.exists()

    talk.ask(actions.change_settings, mode="agent", model="", agent="explainer")
    talk.say()
    assert "read_file" in talk.seen.tools and "apply_edit" not in talk.seen.tools
    assert talk.seen.body["model"] != "claude-other" and not talk.texts("error")
    with pytest.raises(UserError, match="no agent 'nobody'"):
        talk.ask(actions.change_settings, agent="nobody")


def test_no_fault_or_cap_loses_the_conversation(talk):
    talk.start(say("One."), http_error(400), say("Two."), say("Three."))
    talk.say("m-one")
    chat = talk.say("m-two")
    assert chat.can_resume and chat.run.state == "awaiting_input" and len(talk.texts("error")) == 1
    assert not talk.do(actions.resume).can_resume
    assert talk.seen.text.count("m-two") == 1 and "m-one" in talk.seen.text

    Budget.objects.update(max_cost_usd="0.0001")
    talk.say("m-three")
    assert talk.events("error")[-1].data["cap"] == "cost"
    assert talk.texts("error")[-1].endswith("Resume the chat with a higher budget.")
    with pytest.raises(UserError, match=r"This chat has .* max_cost_usd above"):
        talk.ask(actions.resume)
    talk.do(actions.resume, max_cost_usd=5)
    assert talk.texts("reply") == ["One.", "Two.", "Three."]


def test_a_chat_whose_repository_could_not_be_fetched_tries_again(talk, workshop):
    talk.start(say("Here."))
    away = workshop.remote.rename(workshop.remote.with_name("away"))
    assert talk.say("Hello").can_resume and talk.texts("error")
    away.rename(workshop.remote)
    talk.do(actions.resume)
    assert talk.texts("reply") == ["Here."] and "Hello" in talk.seen.last


def test_a_message_too_long_for_the_window_does_not_spoil_later_ones(talk, monkeypatch):
    monkeypatch.setattr("runs.pipeline.model_choice.window_of_model", lambda model: 8_000)
    talk.start(say("Hi."))
    talk.say("long " * 5_000)
    assert "too long" in talk.texts("error")[0]
    talk.say("Short")
    assert "long long" not in talk.seen.text and talk.texts("reply") == ["Hi."]


def test_a_reply_streams_as_rows_and_can_be_stopped(talk, workshop, settings):
    piece = lines({"message": {"role": "assistant", "content": "Once upon a "}, "done": False})
    with OllamaServer(lambda seen: hang(piece)) as ollama:
        settings.FORGEAI = replace(settings.FORGEAI, endpoints={"ollama": ollama.endpoint()})
        talk.start(model="ollama:coder:7b")
        talk.ask(actions.send_message, "A story")
        worker = workshop.work_in_background()
        wait_until(lambda: talk.texts("delta"))
        assert talk.chat.phase == "writing"
        for action, arguments in ((actions.send_message, ["More"]), (actions.compact, [])):
            with pytest.raises(ConflictError, match="still at work"):
                talk.ask(action, *arguments)
        with pytest.raises(ConflictError, match="still at work"):
            talk.ask(actions.change_settings, mode="agent")

        talk.ask(actions.stop)
        worker.join(60)
        assert ollama.hung_up.wait(60)
        [reply] = talk.events("delta", "reply")
        assert (reply.text, reply.data["ending"]) == ("Once upon a ", "stopped")

        ollama.script = lambda seen: say("time.")
        talk.say("Go on")
        assert "Once upon a" in ollama.requests[-1].text and talk.texts("reply")[-1] == "time."


def test_a_secret_split_over_pieces_is_never_written_and_a_retry_starts_afresh(talk, workshop, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_SECONDS", 0)
    talk.start()
    with RunContext(Lease.claim(talk.id)) as context:
        stream = streaming.ReplyStream(context, chat_of(context.run))
        text = f"The key is {REGISTERED_SECRET} and ghp_{'a1B2' * 9} too. "
        for end in range(0, len(text) + 5, 5):
            stream.show(text[:end])
        assert len(talk.texts("delta")) > 2
        assert "".join(talk.texts("delta")) == "The key is [REDACTED] and [REDACTED] too. "
        stream.show("")
        stream.show("Again ")
    assert [event.data.get("ending") for event in talk.events("delta", "reply")] == ["failed", None]
    assert talk.texts("delta") == ["Again "]


def test_what_came_before_a_fault_is_kept(talk, monkeypatch):
    def break_off(context, role, request, record, on_text):
        on_text("One ")
        on_text("One two thr")
        raise OutageError("Gone.")

    monkeypatch.setattr(streaming, "BATCH_SECONDS", 3_600)
    monkeypatch.setattr("runs.chat.worker.journal.call_model", break_off)
    talk.start()
    talk.say()
    assert talk.texts("reply", "error") == ["One two ", "Gone."]


def test_a_model_without_tool_calling_gets_cards_and_its_json_is_not_shown(talk, settings, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_SECONDS", 0)
    arguments = {"path": "calc.py", "old": "a - b", "new": "a + b"}
    text = f"I will fix it.\n```json\n{json.dumps({'name': 'apply_edit', 'arguments': arguments})}\n```"
    with OllamaServer(in_order(say(text), say("Done."), say(text.replace("}}", "")))) as ollama:
        settings.FORGEAI = replace(settings.FORGEAI, endpoints={"ollama": ollama.endpoint()})
        talk.start(model="ollama:plain:1b", mode="agent")
        talk.say("Fix add")
        assert talk.apply().status == "applied" and "+    return a + b" in talk.patch
        notice, *replies = talk.texts("note", "reply")
        assert "no tool calling" in notice and replies == ["I will fix it.", "Done."]
        talk.say("Again")
        assert "nothing was done" in talk.texts("note")[-1] and talk.card is None

    talk.ask(actions.send_message, "Once more")
    with RunContext(Lease.claim(talk.id)) as context:
        for said, shown in (
            (text, "I will fix it.\n"),
            (data := '```json\n{"name": "x"}' + " and" * 30 + " ", data),
        ):
            stream = streaming.ReplyStream(context, chat_of(context.run), ["apply_edit"])
            for end in range(0, len(said) + 7, 7):
                stream.show(said[:end])
            assert "".join(talk.texts("delta")) == shown


def test_the_open_file_is_a_tool_under_the_path_policy(talk, workshop):
    look = call("get_open_file")
    talk.start(look, say("Seen."), look, say("Denied."), mode="agent")
    for path in (".env", "../calc.py"):
        with pytest.raises(ForbiddenError):
            talk.ask(actions.send_message, "Explain", open_file=OpenFile(path, text="PASSWORD"))
    with pytest.raises(UserError, match="first line"):
        talk.ask(actions.send_message, "Explain", open_file=OpenFile("calc.py", 3, 2))
    talk.say("Explain", open_file=OpenFile("calc.py", 5, 6))
    assert "a * 2" in talk.seen.last and "a - b" not in talk.seen.text

    # As if an admin had added a rule since the message was sent.
    chat = talk.ask(actions.send_message, "Explain")
    chat.open_file = {"path": ".env", "text": "PASSWORD=hunter2-hunter2"}
    chat.save()
    workshop.work()
    assert "hunter2" not in talk.seen.text and "get_open_file" in talk.texts("denied")
    assert "hunter2" not in json.dumps([event.data for event in talk.events("tool", "denied")])
