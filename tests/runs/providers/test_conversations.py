"""The stand-in refuses a history that the real services refuse, so each second request is a check."""

import json
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runs.providers import TURN, Reply, Stop, ToolCall, ToolResult, UserTurn
from tests.runs.providers.asking import TASK, ask, results_for, stream
from tests.support.model_server import by_role, call, calls, cut_off, in_order, raw_call, say


def go_on(server, protocol, *turns, **options):
    server.script = lambda seen: say("Done.")
    assert ask(server, protocol, *turns, **options).text == "Done."
    assert server.refusals == []
    return server.requests[-1]


def test_a_reply_is_stored_and_replayed_with_its_own_blocks(server, protocol):
    server.script = in_order(
        calls(say("Reading é."), call("read_file", path="a"), call("read_file", path="b"))
    )
    reply = TURN.validate_json(TURN.dump_json(ask(server, protocol)))

    assert (reply.text, reply.stop, reply.model) == ("Reading é.", Stop.TOOL_USE, server.model(protocol))
    assert [json.loads(each.arguments) for each in reply.calls] == [{"path": "a"}, {"path": "b"}]
    assert reply.usage.input_tokens == len(server.requests[0].raw) // 4
    seen = go_on(server, protocol, TASK, reply, results_for(reply))
    assert (seen.system, seen.tools, seen.turn) == ("Be brief.", ["read_file", "finish"], 1)
    assert seen.last == "It says 42.\nIt says 42."
    assert b"Let me see." in seen.raw or b'"encrypted_content":"final"' in seen.raw
    assert server.connections == 1


def test_each_request_begins_with_the_bytes_of_the_one_before(server, protocol):
    server.script = by_role(coder=[call("read_file", path="a")])
    turns = [TASK]
    for _ in range(4):
        reply = ask(server, protocol, *turns)
        turns += [reply, results_for(reply)]
    sent = [seen.raw for seen in server.requests]
    assert all(later.startswith(earlier.removesuffix(b"]}")) for earlier, later in pairwise(sent))


def test_anthropic_is_asked_to_cache_the_prompt_and_the_history(server):
    body = go_on(server, "anthropic").body
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_responses_keeps_optional_parameters_optional(server):
    assert [tool["strict"] for tool in go_on(server, "responses").body["tools"]] == [False, False]


@pytest.mark.parametrize(
    "arguments", ['{"path": "a', "[1]", '{"n": NaN}', '{"n": 1e999}', "[" * 5000], ids=len
)
def test_m3_broken_arguments_are_passed_on_and_the_history_stays_valid(server, protocol, arguments):
    server.script = in_order(raw_call("read_file", arguments))
    reply = ask(server, protocol)
    assert (reply.calls[0].arguments, reply.stop) == (arguments, Stop.TOOL_USE)
    assert (
        "Bad JSON" in go_on(server, protocol, TASK, reply, results_for(reply, "Bad JSON", is_error=True)).last
    )


@pytest.mark.parametrize("name", ["", "functions.read file"])
def test_m3_a_name_that_no_tool_could_have_is_passed_on(server, protocol, name):
    server.script = in_order(raw_call(name, ""))
    reply = ask(server, protocol)
    assert (reply.calls[0].name, reply.calls[0].arguments) == (name, "{}")
    go_on(server, protocol, TASK, reply, results_for(reply, "", is_error=True))


def test_m3_missing_odd_and_repeated_ids_are_mended(server, protocol):
    server.script = in_order(
        calls(*(raw_call("read_file", "{}", id=id) for id in ("same", "same", "", "a:0")))
    )
    first = ask(server, protocol)
    second = ask(server, protocol, TASK, first, results_for(first))

    ids = [each.id for each in first.calls + second.calls]
    assert ids[0] == "same"
    assert len(set(ids)) == 8
    assert all(f'"{each.id}"' in json.dumps(second.blocks) for each in second.calls)
    go_on(server, protocol, TASK, first, results_for(first), second, results_for(second))


@pytest.mark.parametrize("text", ["", " \n"])
def test_m3_an_empty_reply_can_be_replayed(server, protocol, text):
    server.script = in_order(say(text))
    reply = ask(server, protocol)
    assert (reply.text.strip(), reply.calls, reply.stop) == ("", (), Stop.END)
    assert go_on(server, protocol, TASK, reply, UserTurn(text="Use a tool.")).turn == 1


def test_f6_a_reply_cut_in_mid_call_is_marked_and_can_be_replayed(server, protocol):
    server.script = in_order(
        cut_off(calls(call("read_file", path="a"), call("write_file", content="x" * 99)))
    )
    reply = ask(server, protocol)
    assert reply.stop == Stop.TOKEN_LIMIT
    assert reply.calls[1].arguments.endswith("xxx")
    go_on(server, protocol, TASK, reply, results_for(reply, "Cut off.", is_error=True))


def test_f6_thinking_that_was_cut_before_its_signature_is_not_replayed(server):
    server.script = in_order(
        stream(
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "So"}},
            {
                "type": "content_block_start",
                "index": 1,
                "content_block": {"type": "thinking", "thinking": "I"},
            },
            {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}},
        )
    )
    go_on(server, "anthropic", TASK, ask(server, "anthropic"), UserTurn(text="Go on."))


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("refusal", Stop.REFUSAL),
        ("model_context_window_exceeded", Stop.TOKEN_LIMIT),
        ("schema_enforcement_failed", Stop.TOKEN_LIMIT),
    ],
)
def test_f6_calls_before_an_irregular_ending_are_not_offered_to_run(server, reason, stop):
    block = {"type": "tool_use", "id": "a", "name": "finish", "input": {}}
    server.script = in_order(
        stream(
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "message_delta", "delta": {"stop_reason": reason}},
        )
    )
    assert ask(server, "anthropic").stop == stop


@pytest.mark.parametrize("maker", ["anthropic", "responses", "chat"])
def test_a_conversation_can_move_to_another_protocol(server, protocol, maker):
    server.script = in_order(calls(say("Reading."), call("read_file", path="a")))
    reply = ask(server, maker)
    seen = go_on(server, protocol, TASK, reply, results_for(reply))
    assert "Reading." in seen.text


def test_another_models_blocks_are_left_out(server, protocol):
    server.script = in_order(call("read_file", path="a"))
    reply = ask(server, protocol).model_copy(update={"model": "anthropic:older"})
    raw = go_on(server, protocol, TASK, reply, results_for(reply)).raw
    assert b"Let me see." not in raw
    assert b'"final"' not in raw


def test_blocks_whose_signature_no_longer_holds_are_dropped_once_refused(server):
    server.script = by_role(coder=[call("read_file", path="a"), say("Done.")])
    reply = ask(server, "anthropic")
    assert ask(server, "anthropic", TASK, reply, results_for(reply), system="A newer prompt.").text == "Done."
    assert len(server.refusals) == 1


def test_consecutive_user_turns_become_one_with_results_first(server, protocol):
    server.script = in_order(call("read_file", path="a"))
    reply = ask(server, protocol)
    seen = go_on(
        server, protocol, TASK, reply, UserTurn(text="One."), results_for(reply), UserTurn(text="Two.")
    )
    assert seen.last == "It says 42.\nOne.\n\nTwo."


def test_text_that_utf8_cannot_hold_does_not_stop_a_request(server, protocol):
    assert go_on(server, protocol, system="caf\udce9").system == "caf\ufffd"


TEXTS = st.sampled_from(["", " ", "words", "\x00\u2028"])
IDS = st.sampled_from("abc")
USER_TURNS = st.builds(
    UserTurn,
    text=TEXTS,
    results=st.lists(st.builds(ToolResult, call_id=IDS, content=TEXTS, is_error=st.booleans()), max_size=2),
)
CALLS = st.builds(ToolCall, id=IDS, name=TEXTS, arguments=st.sampled_from(["{}", "{", ""]))
REPLIES = st.builds(Reply, text=TEXTS, calls=st.lists(CALLS, max_size=2), stop=st.sampled_from(Stop))


def has_unique_ids(turns):
    ids = [each.id for turn in turns if isinstance(turn, Reply) for each in turn.calls]
    return len(ids) == len(set(ids))


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(turns=st.lists(USER_TURNS | REPLIES, max_size=5).filter(has_unique_ids))
def test_m5_any_cut_of_a_history_is_accepted(server, protocol, turns):
    go_on(server, protocol, *turns)
