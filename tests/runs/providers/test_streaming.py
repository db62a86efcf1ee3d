"""The text as it grows, a reply's timing, sampling options and lists of models."""

import json
import threading
from dataclasses import replace

import pytest

from policy import StoppedError, UserError
from runs.providers import TURN, ModelRequest, Sampling, list_models, open_model, sampling_options_of
from runs.providers.metering import unmetered
from runs.providers.model import complete_metered
from tests.runs.providers.asking import TASK
from tests.support.loopback_server import CannedServer
from tests.support.model_server import hang, http_error, in_order, say
from tests.support.ollama_server import OllamaServer, lines

REQUEST = ModelRequest("", (TASK,), ())
# An emoji whose halves arrive apart.
PIECES = ("Hi \ud83d", "\ude00")
DELTAS = {
    "anthropic": lambda text: {"type": "content_block_delta", "index": 0, "delta": {"text": text}},
    "responses": lambda text: {"type": "response.output_text.delta", "delta": text},
    "chat": lambda text: {"choices": [{"delta": {"content": text, "reasoning_content": "Hm."}}]},
}


def listen(endpoint, name):
    heard = []
    model = open_model(f"{endpoint.name}:{name}", {endpoint.name: endpoint})

    def on_text(text):
        heard.append((text, threading.current_thread()))

    with pytest.raises(StoppedError):
        complete_metered(
            model, REQUEST, unmetered, should_stop=lambda: "😀" in str(heard[-1:]), on_text=on_text
        )
    assert {thread for _, thread in heard} == {threading.current_thread()}
    return [text for text, _ in heard]


def test_text_arrives_before_the_reply_ends_and_a_retry_starts_afresh(server, protocol):
    start = "".join(f"data: {json.dumps(DELTAS[protocol](piece))}\n\n" for piece in PIECES)
    server.script = in_order(http_error(503), hang(start.encode()))
    heard = listen(server.endpoint(protocol), "model")
    assert (heard[:2], heard[-1]) == (["", ""], "Hi 😀")


def test_ollamas_text_arrives_without_its_thinking():
    start = lines(*({"message": {"content": piece, "thinking": "Hm."}} for piece in PIECES))
    with OllamaServer(in_order(hang(start))) as ollama:
        assert listen(ollama.endpoint(), "coder:7b")[-1] == "Hi 😀"


def complete(server, protocol, name, request):
    endpoint = server.endpoint(protocol)
    model = open_model(f"{endpoint.name}:{name}", {endpoint.name: endpoint})
    return model.complete(request, should_stop=lambda: False)


def test_a_reply_is_timed_and_one_from_an_earlier_release_still_loads(server, protocol):
    server.script = in_order(say("A reply of some length."))
    reply = complete(server, protocol, "model", REQUEST)
    assert reply.tokens_per_second == reply.usage.output_tokens / reply.timing.seconds
    assert TURN.validate_json(reply.model_dump_json()) == reply
    old = TURN.validate_python(reply.model_dump(exclude={"timing", "tools_in_prompt"}))
    assert (old.text, old.tokens_per_second) == (reply.text, None)


@pytest.mark.parametrize(
    ("protocol", "name", "is_sent"),
    [
        ("anthropic", "claude-sonnet-5-5", False),
        ("responses", "gpt-6.2-sol", False),
        ("responses", "gpt-4.1", True),
        ("chat", "qwen3", True),
        ("chat", "openai/gpt-oss-120b", True),
        ("chat", "openai/o3-mini", False),
        ("chat", "anthropic/claude-opus-5.6", False),
    ],
)
def test_sampling_options_go_only_to_a_model_that_takes_them(server, protocol, name, is_sent):
    complete(server, protocol, name, replace(REQUEST, sampling=Sampling(temperature=0, top_p=0.5, top_k=3)))
    sent = {key: value for key, value in server.requests[0].body.items() if key in Sampling.model_fields}
    assert sent == ({"temperature": 0, "top_p": 0.5} if is_sent else {})
    assert sampling_options_of(f"{server.endpoint(protocol).name}:{name}") == tuple(sent)


def test_a_list_of_models_has_what_its_provider_tells(server, protocol):
    entries = [
        {"id": "b", "max_input_tokens": 200_000},
        {"id": "a/c", "context_length": 8192, "supported_parameters": ["tools"]},
        {"id": "models/gemini", "owned_by": "google"},
        {"id": "no\nname"},
    ]
    with CannedServer(200, {"data": entries}) as canned:
        models = list_models(replace(server.endpoint(protocol), base_url=canned.url))
    listed = [(each.name, each.has_tools, each.window) for each in models]
    assert listed == [("a/c", True, 8192), ("b", None, 200_000), ("gemini", None, None)]
    assert canned.requests[0]["authorization"] == f"Bearer {server.key}"


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, {}, "no list of models"),
        (401, {}, "did not accept the key"),
        (200, "<html>", "cannot be read"),
        (200, {"data": [7]}, "cannot be read"),
    ],
)
def test_a_list_that_fails_says_why(server, status, body, cause):
    with CannedServer(status, body) as canned, pytest.raises(UserError, match=cause):
        list_models(replace(server.endpoint("chat"), base_url=canned.url))
