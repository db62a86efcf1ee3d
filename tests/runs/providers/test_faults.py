import gzip
import json
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from policy.errors import OutageError, StoppedError, UserError
from runs.providers import TURN, ContextOverflowError, check_model, clients, exchange
from runs.providers.model import LONGEST_WAIT_SECONDS, wait_before_retry
from tests.runs.providers.asking import ask, stream
from tests.support.loopback_server import CannedServer, self_signed
from tests.support.model_server import call, dropped, hang, http_error, in_order, say

ATTEMPTS = 4
EVENT_STREAM = {"content-type": "text/event-stream"}
PASSING_FAULTS = {
    "429": http_error(429, headers={"retry-after": "0"}),
    "529": http_error(529),
    "proxy page": http_error(502, "<html>Bad gateway</html>", {"content-type": "text/html"}),
    "no stop reason": dropped(call("finish", summary="Half")),
    "overload in the stream": stream({"type": "error", "error": {"type": "overloaded_error"}}),
    "not JSON": http_error(200, "data: {oops\n\n", EVENT_STREAM),
    "no choices": http_error(200, {"choices": []}),
    "short body": http_error(200, "data: {", {**EVENT_STREAM, "content-length": 99, "connection": "close"}),
}


def error(status, **details):
    return http_error(status, {"error": {"message": "Sorry", **details}})


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_m7_a_passing_fault_is_retried_and_then_is_an_outage(server, protocol, fault):
    server.script = in_order(*[PASSING_FAULTS[fault]] * (ATTEMPTS + 1), say("Back."))
    with pytest.raises(OutageError):
        ask(server, protocol)
    assert len(server.requests) == ATTEMPTS
    assert ask(server, protocol).text == "Back."


def test_m7_a_silent_stream_is_given_up(server, protocol):
    server.script = in_order(hang())
    with pytest.raises(OutageError, match=r"sent nothing for 0\.1 seconds"):
        ask(server, protocol, idle_seconds=0.1, attempts=1)


def test_m7_a_reply_has_a_time_limit_of_its_own(server, monkeypatch):
    monkeypatch.setattr(exchange, "LONGEST_REPLY_SECONDS", 0.1)
    server.script = in_order(hang(b": still here\n\n"))
    with pytest.raises(OutageError, match="in time"):
        ask(server, "chat", attempts=1, idle_seconds=5)


def test_a_whole_reply_is_kept_though_the_server_leaves_the_stream_open(server, monkeypatch):
    monkeypatch.setattr(exchange, "DRAIN_SECONDS", 0.05)
    event = {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    server.script = in_order(hang(f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode()))
    assert ask(server, "chat").text == "Hi"


def test_m7_a_server_that_is_away_is_an_outage(server, protocol):
    with CannedServer() as gone:
        pass
    with pytest.raises(OutageError, match="_BASE_URL"):
        ask(server, protocol, base_url=gone.url)


@pytest.mark.parametrize(
    ("header", "seconds"), [("90", 90), ("1e12", 3600), ("Fri, 1 Jan 2100 00:00:00 GMT", 3600)]
)
def test_m7_a_long_wait_is_handed_to_the_caller(server, header, seconds):
    server.script = in_order(http_error(429, headers={"retry-after": header}))
    with pytest.raises(OutageError) as raised:
        ask(server, "chat", should_stop=lambda: len(server.requests) > 1)
    assert (raised.value.retry_after, len(server.requests)) == (seconds, 1)


def test_an_untrusted_certificate_gets_no_key(server, protocol, tmp_path):
    with self_signed(CannedServer(), tmp_path) as stranger, pytest.raises(UserError, match="SSL_CERT_FILE"):
        ask(server, protocol, base_url=stranger.url)
    assert stranger.requests == []


def test_waits_grow_vary_and_are_capped(server):
    endpoint = server.endpoint()
    assert wait_before_retry(0, None, endpoint) < wait_before_retry(1, None, endpoint)
    assert wait_before_retry(50, None, endpoint) == LONGEST_WAIT_SECONDS
    waits = {wait_before_retry(0, 2, endpoint) for _ in range(9)}
    assert len(waits) > 1
    assert min(waits) >= 2


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (error(429, type="insufficient_quota", code=None), "Add credit"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "Add credit"),
        (error(400, message="Your credit balance is too low"), "Add credit"),
        (error(402), "Add credit"),
        (http_error(400, [{"error": {"message": "Please pass a valid API key"}}]), "_API_KEY to a valid key"),
        (error(403), "_API_KEY is allowed"),
        (error(404), "FORGEAI_MODEL"),
        (error(400, message="This model's maximum context length is 8192"), "larger context window"),
        (error(422), "refused the request"),
        (http_error(200, "<html>Welcome</html>", {"content-type": "text/html"}), "ends in /v1"),
    ],
)
def test_m7_what_waiting_cannot_mend_stops_at_once_with_the_remedy(server, protocol, answer, remedy):
    server.script = in_order(answer)
    with pytest.raises(UserError, match=remedy) as raised:
        ask(server, protocol)
    assert len(server.requests) == 1
    assert isinstance(raised.value, ContextOverflowError) == ("context" in remedy)


def test_m7_a_wrong_key_stops_at_once_and_is_not_repeated(server, protocol):
    with pytest.raises(UserError, match="_API_KEY to a valid key") as raised:
        ask(server, protocol, api_key="hunter" + "2")
    assert len(server.refusals) == 1
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("padding", [0, 280])
@pytest.mark.parametrize("status", [200, 400, 500])
def test_p3_a_key_that_the_provider_repeats_reaches_no_message(server, protocol, status, padding):
    server.script = in_order(error(status, message="x" * padding + server.key + "y" * 9000))
    with pytest.raises((UserError, OutageError)) as raised:
        ask(server, protocol)
    assert server.key[:12] not in "".join(traceback.format_exception(raised.value))
    assert len(str(raised.value)) < 600


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(server, protocol, status):
    with CannedServer() as elsewhere:
        server.script = in_order(http_error(status, headers={"location": elsewhere.url}))
        with pytest.raises(UserError, match="redirect"):
            ask(server, protocol)
        assert elsewhere.requests == []


def test_the_sdks_own_variables_have_no_effect(server, protocol, monkeypatch):
    with CannedServer() as elsewhere:
        for vendor in ("ANTHROPIC", "OPENAI"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", elsewhere.url)
            monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Key: ambient")
            for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
                monkeypatch.setenv(f"{vendor}_{name}", "ambient")
        ask(server, protocol)
        assert "ambient" not in str(server.requests[0].headers)
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(say("x" * 3000), id="reply"),
        pytest.param(http_error(200, ": filler\n\n" * 20_000, EVENT_STREAM), id="stream"),
        pytest.param(http_error(500, "x" * 2**21), id="error"),
        pytest.param(http_error(200, gzip.compress(b"{}"), {"content-encoding": "gzip"}), id="compressed"),
    ],
)
def test_an_oversized_answer_is_refused(server, protocol, answer, monkeypatch):
    monkeypatch.setattr(exchange, "MOST_REPLY_CHARACTERS", 2500)
    monkeypatch.setattr(clients, "MOST_STREAM_BYTES", 100_000)
    server.script = in_order(answer)
    with pytest.raises(UserError, match="too large"):
        ask(server, protocol)


def test_stopping_interrupts_a_silent_stream_and_closes_it(server, protocol):
    askers = set()

    def should_stop():
        askers.add(threading.current_thread())
        return server.hanging.is_set()

    server.script = in_order(hang())
    with pytest.raises(StoppedError):
        ask(server, protocol, should_stop=should_stop)
    assert server.hung_up.wait(30)
    assert askers == {threading.current_thread()}


def test_stopping_interrupts_the_wait_before_a_retry(server):
    server.script = in_order(http_error(429, headers={"retry-after": "20"}))
    with pytest.raises(StoppedError):
        ask(server, "chat", should_stop=lambda: bool(server.requests))
    assert len(server.requests) == 1


def test_a_call_that_is_already_stopped_sends_nothing(server):
    with pytest.raises(StoppedError):
        ask(server, "chat", should_stop=lambda: True)
    assert server.connections == 0


def test_calls_run_side_by_side_and_keep_their_own_replies(server):
    everyone = threading.Barrier(12, timeout=30)

    def script(seen):
        everyone.wait()
        return say(seen.system)

    server.script = script
    names = [f"run {number}" for number in range(everyone.parties)]
    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(lambda name: ask(server, "chat", system=name).text, names)) == names


def test_the_check_asks_for_little_and_does_not_retry(server, protocol):
    endpoint = server.endpoint(protocol)
    server.script = in_order(say("OK"), http_error(503))
    check_model(server.model(protocol), {endpoint.name: endpoint})
    assert b'tokens":32,' in server.requests[0].raw
    with pytest.raises(OutageError):
        check_model(server.model(protocol), {endpoint.name: endpoint})
    assert len(server.requests) == 2


WHOLE_ANSWERS = {
    "anthropic": {
        "content": [{"type": "text", "text": "a"}, {"type": "tool_use", "id": "a", "name": "f", "input": {}}],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 1},
    },
    "responses": {
        "output": [
            {"type": "message", "content": [{"text": "a"}]},
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
        ],
        "status": "completed",
    },
    "chat": {
        "choices": [
            {
                "message": {
                    "content": "a",
                    "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": ""}}],
                },
                "finish_reason": "stop",
            }
        ],
        "usage": {"prompt_tokens": 1},
    },
}
ODD_VALUES = st.sampled_from([None, True, -1, 10**30, 1.5, "", "\ud800", [], [None], {}, {"type": 1}])


def damaged(value):
    """The value with one of its parts, at any depth, replaced by something odd."""
    if not (isinstance(value, dict | list) and value):
        return ODD_VALUES

    def with_part(key, part):
        copy = value.copy()
        copy[key] = part
        return copy

    keys = list(value) if isinstance(value, dict) else range(len(value))
    return st.one_of(ODD_VALUES, *(st.builds(with_part, st.just(key), damaged(value[key])) for key in keys))


@settings(derandomize=True, max_examples=120, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_damaged_answer_gives_a_storable_reply_or_one_of_our_errors(server, protocol, data):
    server.script = in_order(http_error(200, json.dumps(data.draw(damaged(WHOLE_ANSWERS[protocol])))))
    try:
        reply = ask(server, protocol, attempts=1)
    except (OutageError, UserError):
        return
    assert TURN.validate_json(TURN.dump_json(reply)) == reply
