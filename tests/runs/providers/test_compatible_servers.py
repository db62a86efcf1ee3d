import json

import pytest

from policy.errors import UserError
from runs.providers import Reply, Stop, ToolCall
from tests.runs.providers.asking import TASK, ask, chat_stream, results_for, stream
from tests.support.model_server import http_error, in_order


def fragment(arguments, name=None, **more):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **more}]}


@pytest.mark.parametrize(
    "deltas",
    [
        pytest.param([fragment('{"n":1}', "f", id=""), fragment('{"n":2}', "f", id="")], id="no index"),
        pytest.param([fragment('{"n":1}', "f", index=0), fragment('{"n":2}', "f", index=0)], id="one index"),
        pytest.param([fragment({"n": 1}, "f", index=0), fragment({"n": 2}, "f", index=1)], id="objects"),
        pytest.param(
            [fragment("", "f", id="a"), fragment('{"n":1}'), fragment("", "f", id="b"), fragment('{"n":2}')],
            id="told apart by id",
        ),
        pytest.param(
            [
                fragment('{"n":', "f", index=0, id="a"),
                fragment('{"n":', "f", index=1, id="b"),
                fragment("1}", "f", index=0, id="a"),
                fragment("2}", "f", index=1, id="b"),
            ],
            id="interleaved, name repeated",
        ),
    ],
)
def test_parallel_calls_are_told_apart_and_run_though_the_reason_is_stop(server, deltas):
    server.script = in_order(chat_stream(*deltas))
    reply = ask(server, "chat")
    assert [(each.name, json.loads(each.arguments)) for each in reply.calls] == [
        ("f", {"n": 1}),
        ("f", {"n": 2}),
    ]
    assert reply.stop == Stop.TOOL_USE


def test_gemini_gets_its_signature_back_and_a_marker_for_calls_that_it_did_not_make(server):
    signed = {"google": {"thought_signature": "abc"}}
    server.script = in_order(chat_stream(fragment("{}", "f", id="", extra_content=signed)))
    own = ask(server, "chat", signs_calls=True)
    foreign = Reply(calls=(ToolCall(id="x", name="f", arguments="{}"),), stop=Stop.TOOL_USE)

    ask(server, "chat", TASK, foreign, results_for(foreign), own, results_for(own), signs_calls=True)

    sent = [each["tool_calls"][0] for each in server.requests[-1].body["messages"] if "tool_calls" in each]
    signatures = [each["extra_content"]["google"]["thought_signature"] for each in sent]
    assert signatures == ["skip_thought_signature_validator", "abc"]


def test_usage_that_is_not_reported_is_estimated(server):
    server.script = in_order(chat_stream({"content": "word " * 1000}))
    usage = ask(server, "chat", system="word " * 2000).usage
    assert 2000 < usage.input_tokens < 5000
    assert 1000 < usage.output_tokens < 2500


def test_cached_tokens_are_part_of_the_input_and_nonsense_is_not_believed(server):
    usage = {"prompt_tokens": 100, "completion_tokens": -5, "prompt_tokens_details": {"cached_tokens": 900}}
    server.script = in_order(stream({"choices": [{"finish_reason": "stop"}], "usage": usage}))
    counted = ask(server, "chat").usage
    assert (counted.input_tokens, counted.cache_read_tokens) == (100, 100)
    assert counted.output_tokens > 0


def test_a_character_split_over_two_events_is_joined(server):
    server.script = in_order(chat_stream({"content": "\ud83d"}, {"content": "\ude00 \ud83d"}))
    assert ask(server, "chat").text == "\U0001f600 \ufffd"


def test_a_unicode_line_separator_does_not_end_an_event(server):
    event = {"choices": [{"delta": {"content": "a\u2028b\x85c"}, "finish_reason": "stop"}]}
    body = f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n"
    server.script = in_order(http_error(200, body, {"content-type": "text/event-stream; charset=utf-8"}))
    assert ask(server, "chat").text == "a\u2028b\x85c"


@pytest.mark.parametrize("answer", [chat_stream({"refusal": "No."}), chat_stream(reason="content_filter")])
def test_a_refusal_is_reported_as_one(server, answer):
    server.script = in_order(answer)
    assert ask(server, "chat").stop == Stop.REFUSAL


def test_a_server_without_a_key_gets_no_authorization(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    with pytest.raises(UserError, match="Set OPENAI_API_KEY"):
        ask(server, "chat", api_key="")
    assert server.refusals == ["Incorrect key: "]
