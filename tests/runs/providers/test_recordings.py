"""Replies recorded from the real services, served to the real SDKs."""

import json

import pytest

from policy.errors import OutageError, UserError
from runs.providers import ContextOverflowError, Stop
from tests.runs.providers.asking import ask
from tests.support.model_server import http_error, in_order
from tests.support.shared import shared_fixture


def recorded(name):
    return shared_fixture(f"models/{name}").read_bytes()


def replay(server, name, status=200):
    kind = "text/event-stream" if name.endswith(".sse") else "application/json"
    server.script = in_order(http_error(status, recorded(name), {"content-type": kind}))
    return ask(server, "anthropic" if "anthropic" in name else "responses" if "responses" in name else "chat")


@pytest.mark.parametrize(
    ("name", "stop", "call_count", "tokens"),
    [
        ("anthropic-parallel-tools.json", Stop.TOOL_USE, 4, (423, 202)),
        ("anthropic-parallel-tools.sse", Stop.TOOL_USE, 2, (700, 70)),
        ("anthropic-thinking-tool.json", Stop.TOOL_USE, 1, (398, 155)),
        ("anthropic-thinking-tool.sse", Stop.TOOL_USE, 1, (671, 113)),
        ("anthropic-cache-read-tool.json", Stop.TOOL_USE, 1, (1 + 101 + 5169, 71)),
        ("anthropic-empty-end-turn.json", Stop.END, 0, (697, 2)),
        ("anthropic-max-tokens-mid-tool.sse", Stop.TOKEN_LIMIT, 1, (450, 124)),
        ("openai-chat-parallel-tools.sse", Stop.TOOL_USE, 2, (364, 40)),
        ("openai-chat-length-mid-tool.json", Stop.TOKEN_LIMIT, 1, (101, 16)),
        ("openai-responses-reasoning-tool.json", Stop.TOOL_USE, 1, (63, 72)),
        ("gemini-compat-tool-empty-id.json", Stop.TOOL_USE, 1, (35, 109 - 35)),
        ("openrouter-reasoning-tool.sse", Stop.TOOL_USE, 1, (635, 113)),
    ],
)
def test_a_recorded_reply_is_read(server, name, stop, call_count, tokens):
    reply = replay(server, name)
    assert (reply.stop, len(reply.calls)) == (stop, call_count)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == tokens
    for each in reply.calls:
        assert each.id and each.name
        if stop == Stop.TOOL_USE:
            assert isinstance(json.loads(each.arguments), dict)
        else:
            with pytest.raises(json.JSONDecodeError):
                json.loads(each.arguments)


def test_anthropics_cache_counts_are_kept(server):
    usage = replay(server, "anthropic-cache-read-tool.json").usage
    assert (usage.cache_read_tokens, usage.cache_write_tokens) == (5169, 101)


@pytest.mark.parametrize(
    ("name", "field"),
    [("anthropic-thinking-tool.json", "content"), ("openai-responses-reasoning-tool.json", "output")],
)
def test_signed_blocks_are_kept_unchanged(server, name, field):
    assert list(replay(server, name).blocks) == json.loads(recorded(name))[field]


def test_streamed_thinking_gets_its_signature(server):
    reply = replay(server, "anthropic-thinking-tool.sse")
    assert reply.blocks[0]["thinking"].startswith("The")
    assert reply.blocks[0]["signature"].startswith("signature_")
    assert reply.blocks[-1]["input"] == {"city": "Tokyo, Japan"}


def test_encrypted_reasoning_comes_from_the_items_own_last_event(server):
    reply = replay(server, "openai-responses-reasoning-tool.sse")
    assert reply.blocks[0]["encrypted_content"] == "encrypted_content_REDACTED_2"
    assert [(each.id, each.name) for each in reply.calls] == [("call_REDACTED_1", "lookup_harbor_label")]


def test_geminis_signature_on_the_message_is_kept(server):
    message = json.loads(recorded("gemini-compat-tool-empty-id.json"))["choices"][0]["message"]
    assert (
        replay(server, "gemini-compat-tool-empty-id.json").blocks[0]["extra_content"]
        == message["extra_content"]
    )


def test_openrouters_reasoning_is_put_together_again(server):
    [detail] = replay(server, "openrouter-reasoning-tool.sse").blocks[0]["reasoning_details"]
    assert detail["text"].startswith("The user wants me to:\n1. Think")
    assert detail["signature"] == "signature_REDACTED_1"


@pytest.mark.parametrize(
    ("name", "status", "kind", "words"),
    [
        ("anthropic-error-400-context.json", 400, ContextOverflowError, "larger context window"),
        ("openai-responses-error-400-context.json", 400, ContextOverflowError, "larger context window"),
        ("llamacpp-error-400-context.json", 400, ContextOverflowError, "larger context window"),
        ("openrouter-error-429.json", 429, OutageError, "limiting requests"),
        ("openrouter-error-mid-stream.sse", 200, UserError, "Token limit reached"),
    ],
)
def test_a_recorded_error_is_understood(server, name, status, kind, words):
    with pytest.raises(kind, match=words):
        replay(server, name, status)
